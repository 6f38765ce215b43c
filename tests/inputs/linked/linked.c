#include <jni.h>

// The JDK ships no header for these.
jstring JNU_NewStringPlatform(JNIEnv *, const char *);
void JNU_ThrowIllegalArgumentException(JNIEnv *, const char *);
int jio_snprintf(char *, size_t, const char *, ...);
jint JVM_ActiveProcessorCount(void);

JNIEXPORT jstring JNICALL Java_Linked_greet(JNIEnv *env, jclass class) {
    char cut[4], text[64];
    int length = jio_snprintf(cut, sizeof cut, "%s", "longer");
    jio_snprintf(text, sizeof text, "gr\303\274\303\237e %.1f %s %d", 1.5, cut, length);
    return JNU_NewStringPlatform(env, text);
}

JNIEXPORT void JNICALL Java_Linked_fail(JNIEnv *env, jclass class) {
    JNU_ThrowIllegalArgumentException(env, "from C");
}

JNIEXPORT void JNICALL Java_Linked_askHotSpot(JNIEnv *env, jclass class) {
    JVM_ActiveProcessorCount();
}
