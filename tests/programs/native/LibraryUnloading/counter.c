#include <jni.h>

JNIEXPORT jint JNICALL Java_LibraryUnloading_00024Counter_getAsInt(JNIEnv *env, jobject counter) {
    static jint count;
    return ++count;
}

JNIEXPORT void JNICALL JNI_OnUnload(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_6) != JNI_OK) return;
    jclass system = (*env)->FindClass(env, "java/lang/System");
    jmethodID set = (*env)->GetStaticMethodID(env, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    jstring word = (*env)->NewStringUTF(env, "unloaded");
    (*env)->CallStaticObjectMethod(env, system, set, word, word);
}
