module java.compiler {
    exports javax.tools;
}
