#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(result, name, ...) JNIEXPORT result JNICALL Java_Jni_##name(JNIEnv *env, jclass class __VA_OPT__(,) __VA_ARGS__)
#define OBJECT "Ljava/lang/Object;"

/* Each primitive type, with its descriptor, its member of jvalue and a sample. */
#define PRIMITIVES(X) \
    X(Boolean, jboolean, Z, z, 1) X(Byte, jbyte, B, b, -2) X(Char, jchar, C, c, 0xfffe) X(Short, jshort, S, s, -4) \
    X(Int, jint, I, i, -5) X(Long, jlong, J, j, 1L << 40) X(Float, jfloat, F, f, 1.5f) X(Double, jdouble, D, d, 2.25)

static JavaVM *vm;
static jclass jni_class, base;

/* What a native has to tell, which `told` turns into its result. */
static char notes[4096];
#define NOTE(...) snprintf(notes + strlen(notes), sizeof notes - strlen(notes), __VA_ARGS__)

static jstring told(JNIEnv *env) {
    jstring text = JNI(NewStringUTF, notes);
    notes[0] = 0;
    return text;
}

static void note_string(JNIEnv *env, jobject string) {
    const char *text = JNI(GetStringUTFChars, string, NULL);
    NOTE("%s, ", text);
    JNI(ReleaseStringUTFChars, string, text);
}

#define LIST(...) list(env, (jobject[]){__VA_ARGS__}, sizeof (jobject[]){__VA_ARGS__} / sizeof(jobject))

static jobjectArray list(JNIEnv *env, jobject *items, int count) {
    jobjectArray array = JNI(NewObjectArray, count, JNI(FindClass, "java/lang/Object"), NULL);
    for (int i = 0; i < count; i++) JNI(SetObjectArrayElement, array, i, items[i]);
    return array;
}

static void run(JNIEnv *env, const char *name) {
    JNI(CallStaticVoidMethod, jni_class, JNI(GetStaticMethodID, jni_class, name, "()V"));
}

static jint registered(JNIEnv *env, jclass class) { return JNI(GetVersion); }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    vm = given;
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_6) != JNI_OK) return JNI_ERR;
    jni_class = JNI(NewGlobalRef, JNI(FindClass, "Jni"));
    base = JNI(NewGlobalRef, JNI(FindClass, "Jni$Base"));
    JNI(RegisterNatives, jni_class, &(JNINativeMethod){"registered", "()I", registered}, 1);
    return JNI_VERSION_21;
}

NATIVE(jstring, passMany, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject l,
       jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jlong j2, jobject l2) {
    run(env, "collect");
    jmethodID many = JNI(GetStaticMethodID, class, "many", "(ZBCSIJFD" OBJECT "FDFDFDFDJ" OBJECT ")Ljava/lang/String;");
    return JNI(CallStaticObjectMethod, class, many, z, b, c, s, i, j, f, d, l, f2, d2, f3, d3, f4, d4, f5, d5, j2, l2);
}

/* These two leave garbage beyond the width of their results. */
NATIVE(jint, truth, jint bits) { return bits; }
NATIVE(jint, lowByte, jint bits) { return bits; }
NATIVE(jfloat, half, jfloat value) { return value / 2; }
NATIVE(jobject, self) { return JNI(MonitorExit, class) == 0 && JNI(MonitorEnter, class) == 0 ? class : NULL; }

NATIVE(jint, 00024Names_1_000e9_00024_over_1loaded___3I, jintArray values) { return JNI(GetArrayLength, values); }
NATIVE(jint, 00024Names_1_000e9_00024_over_1loaded__Ljava_lang_String_2, jstring text) { return JNI(GetStringLength, text); }

NATIVE(jint, recurse, jint depth) {
    return JNI(CallStaticIntMethod, class, JNI(GetStaticMethodID, class, "down", "(I)I"), depth);
}

NATIVE(jstring, unregister) {
    NOTE("%d", JNI(UnregisterNatives, class));
    return told(env);
}

/* Calls a method in the three ways that take a va_list, and hands each result to `use`. */
#define WITH_LISTS(Type, use) \
    static void lists_##Type(JNIEnv *env, jobject target, jmethodID method, jmethodID shared, ...) { \
        va_list arguments; \
        va_start(arguments, shared); use(JNI(Call##Type##MethodV, target, method, arguments)); va_end(arguments); \
        va_start(arguments, shared); use(JNI(CallNonvirtual##Type##MethodV, target, base, method, arguments)); va_end(arguments); \
        va_start(arguments, shared); use(JNI(CallStatic##Type##MethodV, base, shared, arguments)); va_end(arguments); \
    }

#define CALL(Type, use, name, shared_name, descriptor, member, sample) { \
        jmethodID method = JNI(GetMethodID, base, name, descriptor); \
        jmethodID shared = JNI(GetStaticMethodID, base, shared_name, descriptor); \
        jvalue value = {.member = sample}; \
        use(JNI(Call##Type##Method, target, method, value.member)); \
        use(JNI(CallNonvirtual##Type##Method, target, base, method, value.member)); \
        use(JNI(CallStatic##Type##Method, base, shared, value.member)); \
        use(JNI(Call##Type##MethodA, target, method, &value)); \
        use(JNI(CallNonvirtual##Type##MethodA, target, base, method, &value)); \
        use(JNI(CallStatic##Type##MethodA, base, shared, &value)); \
        lists_##Type(env, target, method, shared, value.member); \
        NOTE("\n"); \
    }

#define NUMBER(value) NOTE("%.15g ", (double) value)
#define STRING(value) note_string(env, value)
#define PRIMITIVE_LISTS(Type, ...) WITH_LISTS(Type, NUMBER)
#define PRIMITIVE_CALL(Type, type, letter, member, sample) CALL(Type, NUMBER, #member, #letter, "(" #letter ")" #letter, member, sample)
PRIMITIVES(PRIMITIVE_LISTS)
WITH_LISTS(Object, STRING)
WITH_LISTS(Void, )

NATIVE(jstring, calls, jobject target) {
    PRIMITIVES(PRIMITIVE_CALL)
    CALL(Object, STRING, "l", "L", "(" OBJECT ")" OBJECT, l, JNI(NewStringUTF, "x"))
    CALL(Void, , "v", "V", "(I)V", i, 100)
    return told(env);
}

static jobject construct_with_list(JNIEnv *env, jmethodID constructor, ...) {
    va_list arguments;
    va_start(arguments, constructor);
    jobject object = JNI(NewObjectV, base, constructor, arguments);
    va_end(arguments);
    return object;
}

NATIVE(jobjectArray, construct) {
    jmethodID constructor = JNI(GetMethodID, base, "<init>", "(F" OBJECT ")V");
    jvalue values[] = {{.f = 2}, {.l = class}};
    return LIST(JNI(AllocObject, base), JNI(NewObject, base, constructor, 1.0f, NULL),
                JNI(NewObjectA, base, constructor, values), construct_with_list(env, constructor, 3.0f, class));
}

#define FIELD(Type, name, shared_name, descriptor, change) { \
        jfieldID own = JNI(GetFieldID, JNI(GetObjectClass, target), name, descriptor); \
        jfieldID shared = JNI(GetStaticFieldID, base, shared_name, descriptor); \
        JNI(SetStatic##Type##Field, base, shared, change JNI(Get##Type##Field, target, own)); \
        JNI(Set##Type##Field, target, own, JNI(GetStatic##Type##Field, base, shared)); \
    }
#define PRIMITIVE_FIELD(Type, type, letter, member, sample) FIELD(Type, #member, #letter, #letter, (sample) +)

NATIVE(void, fields, jobject target) {
    PRIMITIVES(PRIMITIVE_FIELD)
    JNI(SetObjectField, target, JNI(GetFieldID, base, "l", OBJECT), JNI(NewStringUTF, "young"));
    FIELD(Object, "l", "L", OBJECT, )
}

NATIVE(jobjectArray, strings, jstring text) {
    jboolean is_copy = 0;
    jchar part[2];
    char bytes[16];
    const char *utf8 = JNI(GetStringUTFChars, text, &is_copy);
    NOTE("%d %d %ld %zu %d ", JNI(GetStringLength, text), JNI(GetStringUTFLength, text),
         (long) JNI(GetStringUTFLengthAsLong, text), strlen(utf8), is_copy);
    jstring again = JNI(NewStringUTF, utf8);
    JNI(ReleaseStringUTFChars, text, utf8);
    const jchar *units = JNI(GetStringChars, again, NULL);
    for (int i = 0; i < 6; i++) NOTE("%x ", units[i]);
    JNI(ReleaseStringChars, again, units);
    units = JNI(GetStringCritical, text, NULL);
    NOTE("%x", units[3]);
    JNI(ReleaseStringCritical, text, units);
    JNI(GetStringRegion, text, 4, 2, part);
    memset(bytes, 'x', sizeof bytes);
    JNI(GetStringUTFRegion, text, 2, 2, bytes);
    return LIST(told(env), JNI(NewString, part, 2), JNI(NewStringUTF, bytes), JNI(NewStringUTF, NULL));
}

#define ARRAY(Type, type, letter, member, sample) { \
        type values[] = {sample, sample}; \
        type##Array array = JNI(New##Type##Array, 6); \
        JNI(Set##Type##ArrayRegion, array, 1, 2, values); \
        JNI(Get##Type##ArrayRegion, array, 2, 2, values); \
        type *elements = JNI(Get##Type##ArrayElements, array, NULL); \
        elements[3] = values[0]; \
        JNI(Release##Type##ArrayElements, array, elements, JNI_COMMIT); \
        elements[4] = sample; \
        JNI(Release##Type##ArrayElements, array, elements, JNI_ABORT); \
        elements = JNI(Get##Type##ArrayElements, array, NULL); \
        elements[5] = elements[3]; \
        elements[1] = values[1]; \
        JNI(Release##Type##ArrayElements, array, elements, 0); \
        made[count++] = array; \
    }

NATIVE(jobjectArray, arrays) {
    jobject made[9];
    int count = 0;
    PRIMITIVES(ARRAY)
    jcharArray characters = made[2];
    JNI(SetCharArrayRegion, characters, 0, 6, ((jchar[]){'l', 'e', 'g', 'i', 'b', 'l'}));
    jobjectArray filled = JNI(NewObjectArray, 2, JNI(FindClass, "java/lang/Class"), class);
    made[count++] = LIST(filled, JNI(GetObjectArrayElement, filled, 1));
    return list(env, made, count);
}

NATIVE(void, addInPlace, jintArray from, jintArray to) {
    jint *source = JNI(GetPrimitiveArrayCritical, from, NULL), *target = JNI(GetPrimitiveArrayCritical, to, NULL);
    for (int i = 0; i < 3; i++) target[i] += source[i];
    JNI(ReleasePrimitiveArrayCritical, to, target, 0);
    JNI(ReleasePrimitiveArrayCritical, from, source, JNI_ABORT);
}

NATIVE(jobjectArray, classes, jbyteArray definition, jobject loader) {
    jbyte *bytes = JNI(GetByteArrayElements, definition, NULL);
    jclass defined = JNI(DefineClass, "Jni$Defined", loader, bytes, JNI(GetArrayLength, definition));
    JNI(ReleaseByteArrayElements, definition, bytes, JNI_ABORT);
    jclass derived = JNI(FindClass, "Jni$Derived"), runnable = JNI(FindClass, "java/lang/Runnable");
    NOTE("%d %d %d %d %d %d", JNI(IsSameObject, defined, JNI(FindClass, "Jni$Defined")), JNI(IsAssignableFrom, derived, base),
         JNI(IsAssignableFrom, base, derived), JNI(IsInstanceOf, NULL, base), JNI(IsInstanceOf, loader, base),
         JNI(IsInstanceOf, JNI(AllocObject, derived), base));
    return LIST(told(env), defined, JNI(GetSuperclass, derived), JNI(GetSuperclass, runnable),
                JNI(FindClass, "[[Ljava/lang/String;"), JNI(GetModule, runnable));
}

NATIVE(jobjectArray, reflect, jobject method, jobject field) {
    jmethodID method_id = JNI(FromReflectedMethod, method);
    jfieldID field_id = JNI(FromReflectedField, field);
    NOTE("%d", JNI(CallStaticIntMethod, base, method_id, JNI(GetStaticIntField, base, field_id)));
    return LIST(told(env), JNI(ToReflectedMethod, base, method_id, 1), JNI(ToReflectedField, base, field_id, 1),
                JNI(ToReflectedMethod, base, JNI(GetMethodID, base, "<init>", "()V"), 0));
}

NATIVE(jstring, references) {
    jobject local = JNI(NewStringUTF, "kept"), doomed = JNI(NewStringUTF, "doomed");
    jobject global = JNI(NewGlobalRef, local), weak = JNI(NewWeakGlobalRef, local), dying = JNI(NewWeakGlobalRef, doomed);
    NOTE("%d %d %d %d, ", JNI(GetObjectRefType, local), JNI(GetObjectRefType, global), JNI(GetObjectRefType, weak),
         JNI(GetObjectRefType, NULL));
    JNI(DeleteLocalRef, local);
    JNI(DeleteLocalRef, doomed);
    JNI(DeleteLocalRef, NULL);
    run(env, "collect");
    note_string(env, weak);
    NOTE("%d %d %d, ", JNI(IsSameObject, global, weak), JNI(IsSameObject, dying, NULL), JNI(NewLocalRef, dying) == NULL);

    /* A walk that deletes each reference only once it has the next must not use up the table. */
    local = JNI(NewLocalRef, global);
    for (int i = 0; i < 1100000; i++) {
        jobject next = JNI(NewLocalRef, local);
        JNI(DeleteLocalRef, local);
        local = next;
    }
    NOTE("%d %d ", JNI(EnsureLocalCapacity, 100), JNI(EnsureLocalCapacity, -1));
    NOTE("%d, ", JNI(PushLocalFrame, 4));
    JNI(DeleteLocalRef, local);
    jobject dropped = JNI(NewWeakGlobalRef, JNI(NewStringUTF, "dropped"));
    jobject result = JNI(PopLocalFrame, JNI(NewStringUTF, "result"));
    JNI(DeleteGlobalRef, global);
    run(env, "collect");
    note_string(env, result);
    NOTE("%d %d", JNI(IsSameObject, weak, NULL), JNI(IsSameObject, dropped, NULL));
    JNI(DeleteWeakGlobalRef, weak);
    return told(env);
}

NATIVE(jobject, err, jint which) {
    jint buffer[4];
    jclass error = JNI(FindClass, "java/io/IOException");
    jobjectArray errors = JNI(NewObjectArray, 1, error, NULL);
    switch (which) {
    case 0: JNI(ThrowNew, error, "checked"); break;
    case 1: JNI(ThrowNew, error, NULL); break;
    case 2: JNI(Throw, JNI(AllocObject, error)); break;
    case 3: run(env, "fail"); break;
    case 4: JNI(FindClass, "no/Such"); break;
    case 5: JNI(GetMethodID, base, "I", "(I)I"); break;
    case 6: JNI(GetStaticMethodID, base, "i", "(I)I"); break;
    case 7: JNI(GetFieldID, base, "i", "J"); break;
    case 8: JNI(GetStaticFieldID, base, "i", "I"); break;
    case 9: JNI(AllocObject, JNI(FindClass, "java/lang/Number")); break;
    case 10: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, buffer); break;
    case 11: JNI(SetIntArrayRegion, JNI(NewIntArray, 2), 0, -1, buffer); break;
    case 12: JNI(GetObjectArrayElement, errors, 1); break;
    case 13: JNI(SetObjectArrayElement, errors, 0, class); break;
    case 14: JNI(NewIntArray, -1); break;
    case 15: JNI(GetStringRegion, JNI(NewStringUTF, "ab"), 1, 2, (jchar *) buffer); break;
    case 16: JNI(MonitorExit, errors); break;
    case 17: JNI(RegisterNatives, class, &(JNINativeMethod){"registered", "()J", registered}, 1); break;
    case 18: JNI(RegisterNatives, class, &(JNINativeMethod){"fail", "()V", registered}, 1); break;
    }
    return class;
}

NATIVE(jstring, catching) {
    run(env, "fail");
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(DeleteLocalRef, JNI(ExceptionOccurred));
    NOTE("%d ", JNI(ExceptionCheck));
    JNI(ExceptionClear);
    NOTE("%d %d ", JNI(ExceptionCheck), JNI(ExceptionOccurred) == NULL);
    note_string(env, JNI(CallObjectMethod, thrown, JNI(GetMethodID, JNI(GetObjectClass, thrown), "getMessage", "()Ljava/lang/String;")));
    JNI(Throw, thrown);
    JNI(ExceptionDescribe);
    NOTE("%d", JNI(ExceptionCheck));
    return told(env);
}

NATIVE(jstring, monitors, jobject lock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(" OBJECT ")Z");
    for (int step = 0; step < 4; step++) {
        NOTE("%d ", step < 2 ? JNI(MonitorEnter, lock) : JNI(MonitorExit, lock));
        NOTE("%d, ", JNI(CallStaticBooleanMethod, thread, holds, lock));
    }
    return told(env);
}

NATIVE(jobject, buffers, jobject direct, jobject heap) {
    static char memory[3];
    memory[0] = *(char *) JNI(GetDirectBufferAddress, direct);
    memory[1] = JNI(GetDirectBufferCapacity, direct);
    memory[2] = JNI(GetDirectBufferAddress, heap) ? 0 : JNI(GetDirectBufferCapacity, heap);
    return JNI(NewDirectByteBuffer, memory, sizeof memory);
}

NATIVE(jboolean, isVirtual, jobject thread) { return JNI(IsVirtualThread, thread); }

static void *attach_twice(void *lock) {
    JNIEnv *env;
    NOTE("%d ", (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8));
    NOTE("%d ", (*vm)->AttachCurrentThread(vm, (void **) &env, &(JavaVMAttachArgs){JNI_VERSION_1_8, "from C", NULL}));
    NOTE("%d ", (*vm)->AttachCurrentThread(vm, (void **) &env, NULL));
    NOTE("%d ", JNI(IsSameObject, JNI(FindClass, "Jni"), jni_class));
    run(env, "greet");
    NOTE("%d ", (*vm)->DetachCurrentThread(vm));
    NOTE("%d ", (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, NULL));
    run(env, "greet");
    JNI(MonitorEnter, lock);
    NOTE("%d ", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

NATIVE(jstring, threads, jobject lock) {
    pthread_t thread;
    JavaVM *own, *created;
    void *other;
    jsize count;
    JNI(GetJavaVM, &own);
    JNI_GetCreatedJavaVMs(&created, 1, &count);
    NOTE("%d %d %d, ", own == vm && created == vm && count == 1, (*vm)->DetachCurrentThread(vm), (*vm)->GetEnv(vm, &other, 7));
    pthread_create(&thread, NULL, attach_twice, JNI(NewGlobalRef, lock));
    pthread_join(thread, NULL);
    return told(env);
}

NATIVE(void, print) { printf("C's buffer is flushed at exit\n"); }
