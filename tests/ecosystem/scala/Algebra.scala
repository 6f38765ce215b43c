import scala.concurrent.duration.*
import scala.concurrent.{Await, ExecutionContext, Future}
import scala.reflect.Selectable.reflectiveSelectable
import scala.util.Try

enum Term:
  case Number(value: BigInt)
  case Variable
  case Sum(left: Term, right: Term)
  case Product(left: Term, right: Term)

import Term.*

extension (term: Term)
  def at(x: BigInt): BigInt = term match
    case Number(value) => value
    case Variable => x
    case Sum(left, right) => left.at(x) + right.at(x)
    case Product(left, right) => left.at(x) * right.at(x)

  def derivative: Term = term match
    case Number(_) => Number(0)
    case Variable => Number(1)
    case Sum(left, right) => Sum(left.derivative, right.derivative)
    case Product(left, right) => Sum(Product(left.derivative, right), Product(left, right.derivative))

class Polynomial(degree: Int):
  lazy val term: Term = (1 to degree).map(root => Sum(Variable, Number(root))).reduce(Product(_, _))
  def describe(): String = s"degree $degree"

lazy val primes: LazyList[Int] = 2 #:: LazyList.from(3, 2).filter(n => primes.takeWhile(p => p * p <= n).forall(n % _ != 0))

@main def algebra(): Unit =
  given ExecutionContext = ExecutionContext.global
  println(Polynomial(2).term.derivative)
  val slopes = Future.traverse((10 to 60 by 10).toVector)(degree => Future(Polynomial(degree).term.derivative.derivative.at(3)))
  Await.result(slopes, 1.minute).foreach(println)
  println(primes.take(20000).groupMapReduce(_ % 10)(_ => 1)(_ + _).toList.sorted)
  val structural: { def describe(): String } = Polynomial(4)
  println(structural.describe())
  println(Try(Map("a" -> 1)("b")))
  println(f"${math.Pi}%.4f ${Term.Variable.ordinal} ${"(\\w+)@(\\w+)".r.replaceAllIn("a@b c@d", "$2@$1")}")
