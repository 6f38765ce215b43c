package example;

import org.apache.commons.lang3.StringUtils;

/** Prints each argument in the middle of a line, with the help of a dependency. */
public class Words {
    public static void main(String[] args) {
        int width = Integer.getInteger("width", 40);
        for (String word : args) System.out.println(StringUtils.center(StringUtils.capitalize(word), width, '.'));
    }
}
