#include <jni.h>
#include <pthread.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(result, name, ...) \
    JNIEXPORT result JNICALL Java_LibraryHabits_##name(JNIEnv *env, jclass class __VA_OPT__(,) __VA_ARGS__)

#ifdef __aarch64__
enum { FLUSH_TO_ZERO = 1 << 24, ROUND_UP = 1 << 22 };
#define get_mode __builtin_aarch64_get_fpcr
#define set_mode __builtin_aarch64_set_fpcr
#else
enum { FLUSH_TO_ZERO = 0x8040, ROUND_UP = 0x4000 };
#define get_mode __builtin_ia32_stmxcsr
#define set_mode __builtin_ia32_ldmxcsr
#endif

enum { OTHER_MODE = FLUSH_TO_ZERO | ROUND_UP };

/* What the start-up code of -ffast-math does. */
__attribute__((constructor)) static void use_fast_math(void) { set_mode(get_mode() | FLUSH_TO_ZERO); }

NATIVE(jboolean, flushesToZero) { return (get_mode() & FLUSH_TO_ZERO) != 0; }

static void *report(void *vm_pointer) {
    JavaVM *vm = vm_pointer;
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    jclass class = JNI(FindClass, "LibraryHabits");
    JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "report", "()V"));
    (*vm)->DetachCurrentThread(vm);
    return (get_mode() & OTHER_MODE) == OTHER_MODE ? vm : NULL;
}

NATIVE(jboolean, callBackInOtherMode) {
    JavaVM *vm;
    JNI(GetJavaVM, &vm);
    unsigned before = get_mode();
    set_mode(before | OTHER_MODE);
    void *kept_here = report(vm), *kept_there;
    pthread_t thread;
    pthread_create(&thread, NULL, report, vm);
    pthread_join(thread, &kept_there);
    set_mode(before);
    return kept_here && kept_there;
}

NATIVE(jclass, findClass, jstring name) { return JNI(FindClass, JNI(GetStringUTFChars, name, NULL)); }

NATIVE(jstring, newString, jbyteArray text) { return JNI(NewStringUTF, (char *) JNI(GetByteArrayElements, text, NULL)); }

NATIVE(jlong, environment) { return (jlong) env; }

NATIVE(jint, readReflected, jclass owner, jobject field) {
    return JNI(GetStaticIntField, owner, JNI(FromReflectedField, field));
}

NATIVE(void, identify, jobject method) { JNI(FromReflectedMethod, method); }

NATIVE(void, setFlag, jint bits) { JNI(SetStaticBooleanField, class, JNI(GetStaticFieldID, class, "flag", "Z"), bits); }
