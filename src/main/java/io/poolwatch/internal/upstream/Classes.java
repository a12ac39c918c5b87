package io.poolwatch.internal.upstream;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds classes of libraries that a service need not have. */
public final class Classes {

    private Classes() {}

    /** The class is not initialised. A search for one that is missing reads every jar's index, so keep the answer. */
    public static Optional<Class<?>> named(String name, @Nullable ClassLoader loader) {
        try {
            return Optional.of(Class.forName(name, false, loader));
        } catch (ClassNotFoundException | LinkageError absent) {
            return Optional.empty();
        }
    }
}
