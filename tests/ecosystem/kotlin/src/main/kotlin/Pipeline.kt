import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

data class Reading(val sensor: String, val value: Int)

fun readings() = flow { repeat(100_000) { emit(Reading("s${it % 3}", it * 31 % 101)) } }

fun main() = runBlocking {
    val bySensor = readings().flowOn(Dispatchers.Default).filter { it.value > 50 }.toList().groupBy { it.sensor }
    println(bySensor.toSortedMap().mapValues { (_, all) -> all.sumOf { it.value } })

    val lock = Mutex()
    var counter = 0
    List(20_000) { launch(Dispatchers.Default) { delay(1); lock.withLock { counter++ } } }.joinAll()
    println("counted $counter")

    val squares = Channel<Long>(16)
    launch(Dispatchers.IO) { (1L..50_000).forEach { squares.send(it * it) }; squares.close() }
    println("sum ${squares.consumeAsFlow().reduce(Long::plus)}")

    println(withTimeoutOrNull(20) { try { awaitCancellation() } finally { println("cancelled") } })
    println(runCatching { coroutineScope { launch { awaitCancellation() }; async<Unit> { error("broken") }.await() } })
    println(sequence { var pair = 0 to 1; while (true) { yield(pair.first); pair = pair.second to pair.first + pair.second } }.take(12).toList())
}
