#include <pthread.h>

typedef struct { double real; long whole; } Pair;
typedef struct { long items[3]; } Big;
typedef float Many(char, short, int, long, int, int, char, float);

Pair relay_pair(Pair (*callback)(Pair)) { return callback((Pair){1.5, 7}); }

Big reverse(Big big) { return (Big){{big.items[2], big.items[1], big.items[0]}}; }

float relay_many(char a, short b, int c, long d, int e, int f, char g, float h, Many *callback) {
    return callback(a, b, c, d, e, f, g, h) + 1;
}

static void *run_twice(void *callback) {
    for (int i = 0; i < 2; i++) ((void (*)(void)) callback)();
    return NULL;
}

void on_new_thread(void *callback) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_twice, callback);
    pthread_join(thread, NULL);
}
