package io.poolwatch.internal.upstream;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the private fields that we rely on against the libraries on the class path. Whatever reads a missing field
 * gets "not known" and holds back, so this only has to say what is lost.
 */
public final class Compatibility {

    static final List<PrivateField> FIELDS = Stream.of(
                    Reactor.FIELDS,
                    Pools.FIELDS,
                    PostgresqlDriver.FIELDS,
                    MariadbDriver.FIELDS,
                    MysqlDriver.FIELDS,
                    Spring.FIELDS,
                    Kotlin.FIELDS)
            .flatMap(List::stream)
            .toList();

    private static final AtomicBoolean CHECKED = new AtomicBoolean();

    private Compatibility() {}

    /** One line for the log if anything is missing, and only the first time. */
    public static Optional<String> checkOnce() {
        return CHECKED.compareAndSet(false, true) ? check(FIELDS) : Optional.empty();
    }

    static Optional<String> check(List<PrivateField> fields) {
        List<PrivateField> missing =
                fields.stream().filter(Compatibility::isMissing).toList();
        if (missing.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of("Some libraries are of versions that Poolwatch does not know, so it cannot see "
                + missing.stream().map(PrivateField::shows).distinct().collect(Collectors.joining("; "))
                + ". It cannot read "
                + missing.stream()
                        .map(field -> field.owner() + "." + field.name())
                        .collect(Collectors.joining(", ")));
    }

    private static boolean isMissing(PrivateField field) {
        // A nested class that is gone from its outer one has been renamed. With no outer one, the library is not in
        // use.
        return load(field.owner())
                .map(owner -> Fields.named(owner, field.name()).isEmpty())
                .orElseGet(() -> load(field.owner().replaceFirst("\\$.*", "")).isPresent());
    }

    private static Optional<Class<?>> load(String name) {
        return Classes.named(name, Compatibility.class.getClassLoader());
    }
}
