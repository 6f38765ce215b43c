#include <jni.h>

JNIEXPORT jint JNICALL Java_Libraries_answer(JNIEnv *env, jclass self) {
    (void) env, (void) self;
    return 42;
}
