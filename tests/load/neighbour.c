/* The library of Neighbours.java. ROLE says what it does to a process that it is preloaded into. */
#include <errno.h>
#include <jni.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(result, name, ...) \
    JNIEXPORT result JNICALL Java_Neighbours_##name(JNIEnv *env, jclass class __VA_OPT__(,) __VA_ARGS__)

/* Refuses netlink and memfd_create, as systemd's RestrictAddressFamilies and SystemCallFilter may. */
static void confine(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, AF_NETLINK, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) abort();
}

static char notes[1000];
static volatile char *locked, *missing;
static sigjmp_buf recovery;

static void note(int signal) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sprintf(notes + strlen(notes), "signal %d, blocked %d, SIGUSR1 blocked %d\n", signal, sigismember(&blocked, signal),
            sigismember(&blocked, SIGUSR1));
}

static void supply_page(int signal, siginfo_t *info, void *context) {
    note(signal);
    if (info->si_addr != (signal == SIGSEGV ? locked : missing)) _exit(9);
    mmap(info->si_addr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

static void jump_back(int signal) {
    note(signal);
    siglongjmp(recovery, 1);
}

static void install_handlers(void) {
    struct sigaction masking = {.sa_sigaction = supply_page, .sa_flags = SA_SIGINFO};
    sigaddset(&masking.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &masking, NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = supply_page, .sa_flags = SA_SIGINFO | SA_NODEFER}, NULL);
    signal(SIGILL, jump_back);
    signal(SIGFPE, jump_back);
    signal(SIGABRT, jump_back);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESETHAND}, NULL);
    signal(SIGXFSZ, note);
}

__attribute__((constructor)) static void begin(void) {
    const char *role = getenv("ROLE") ?: "";
    if (!strcmp(role, "sandbox")) confine();
    if (!strcmp(role, "handlers")) install_handlers();
}

NATIVE(jstring, provoke) {
    static volatile int seven = 7, zero;
    locked = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    missing = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0);
    *locked = 1;
    *missing = 1;
    if (!sigsetjmp(recovery, 1)) __builtin_trap();
    if (!sigsetjmp(recovery, 1)) seven /= zero;
    if (!sigsetjmp(recovery, 1)) raise(SIGABRT);
    raise(SIGPIPE);
    raise(SIGPIPE);
    raise(SIGXFSZ);
    return JNI(NewStringUTF, notes);
}

static atomic_int steps, has_begun, has_finished;
static JavaVM *vm;

JNIEXPORT int take_step(void) { return ++steps; }

NATIVE(jint, step) { return take_step(); }

NATIVE(void, stepThroughCallbacks, jobject callback) {
    jmethodID run = JNI(GetMethodID, JNI(GetObjectClass, callback), "run", "()V");
    for (;;) {
        JNI(CallVoidMethod, callback, run);
        take_step();
    }
}

NATIVE(jboolean, hasBegun) { return has_begun; }

NATIVE(void, takeAWhile) {
    has_begun = 1;
    usleep(50000);
    has_finished = 1;
}

static void tear_down(void) {
    JNIEnv *env;
    int finished = has_finished, status = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8), before = steps;
    usleep(100000);
    /* Each thread may have been on its way to one more step. */
    printf("finished %d, stopped %d, GetEnv %d\n", finished, steps - before <= 4, status);
}

NATIVE(void, prepareTearDown) {
    JNI(GetJavaVM, &vm);
#ifdef NEEDS_JVM
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8};
    jsize count;
    JNI_GetCreatedJavaVMs(&vm, 1, &count);
    JavaVM *second;
    printf("%d VM, arguments %d, ", count, JNI_GetDefaultJavaVMInitArgs(&arguments));
    printf("another %d, ", JNI_CreateJavaVM(&second, (void **) &env, &arguments));
#endif
    atexit(tear_down);
}
