package io.poolwatch.internal.facts;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in the code.
 *
 * @param method blank if only the class is known
 * @param line not positive if it is not known
 */
public record Frame(
        String className, String method, @Nullable String file, int line) {

    /** Of Apache, Eclipse and Google only the libraries are listed, since many services are named after them too. */
    private static final Pattern LIBRARY =
            Pattern.compile("(java|javax|jakarta|jdk|sun|com\\.sun|kotlinx?|scala|reactor"
                    + "|io\\.(r2dbc|netty|micronaut|micrometer|opentelemetry|reactivex|smallrye|asyncer|vertx|grpc|lettuce)"
                    + "|io\\.github\\.resilience4j|io\\.poolwatch\\.internal|oracle|okhttp3|okio|feign|ch\\.qos|datadog"
                    + "|com\\.(zaxxer|mysql|fasterxml)|tools\\.jackson|net\\.bytebuddy|graphql"
                    + "|com\\.google\\.(common|gson|inject|protobuf|api|auth|cloud\\.(sql|spanner|spring|pubsub|storage))"
                    + "|org\\.apache\\.(commons|logging|log4j|catalina|coyote|tomcat|http|hc|kafka|maven)"
                    + "|org\\.eclipse\\.(jetty|collections|microprofile|jdt)"
                    + "|org\\.(springframework|reactivestreams|jooq|komapper|jetbrains|junit|aspectj|postgresql"
                    + "|mariadb|h2|hibernate|slf4j|dataloader))\\..*");

    private static final Pattern LAMBDA = Pattern.compile("lambda\\$(\\w+)\\$.*|(\\w+)\\$.*");

    private static final Pattern KOTLIN_LOCAL = Pattern.compile("[^$]+\\$\\p{Ll}\\w*\\$.*");

    public static Frame of(StackTraceElement element) {
        return new Frame(
                element.getClassName(), element.getMethodName(), element.getFileName(), element.getLineNumber());
    }

    /** A class with no known method. A lambda or a method reference goes by the class in which it is written. */
    public static Frame ofClass(Class<?> type) {
        return new Frame((type.isHidden() ? type.getNestHost() : type).getName(), "", null, -1);
    }

    /** Whether it is none of the libraries that we know. */
    public boolean isUsers() {
        return !LIBRARY.matcher(className).matches();
    }

    /** As {@code Orders.java:42}. */
    public Optional<String> fileAndLine() {
        return file == null || line <= 0 ? Optional.empty() : Optional.of(file + ":" + line);
    }

    /** The top-level class, without its package. Micronaut starts the names of the classes that it generates with a dollar sign. */
    public String simpleClassName() {
        int start = className.lastIndexOf('.') + 1;
        start += className.startsWith("$", start) ? 1 : 0;
        int end = className.indexOf('$', start);
        return className.substring(start, end < 0 ? className.length() : end);
    }

    /** As {@code Orders.place}. */
    public String classAndMethod() {
        return method.isEmpty() ? simpleClassName() : simpleClassName() + "." + writtenIn();
    }

    public boolean isKotlin() {
        return file != null && file.endsWith(".kt");
    }

    /** As in a stack trace, which an IDE turns into a link. */
    @Override
    public String toString() {
        return className.substring(0, className.lastIndexOf('.') + 1)
                + classAndMethod()
                + fileAndLine().map(place -> "(" + place + ")").orElse("");
    }

    /** A lambda or a coroutine goes by the method in which it is written. */
    private String writtenIn() {
        Matcher lambda = LAMBDA.matcher(method);
        if (lambda.matches()) {
            return lambda.group(1) != null ? lambda.group(1) : lambda.group(2);
        }
        return isKotlin() && ((method.startsWith("invoke") && className.contains("$")) || isLocalClass())
                ? className.split("\\$", 3)[1]
                : method;
    }

    /** Kotlin names a flow's collector after the function that it is in, as in {@code Orders$export$1}. */
    private boolean isLocalClass() {
        return KOTLIN_LOCAL.matcher(className).matches();
    }
}
