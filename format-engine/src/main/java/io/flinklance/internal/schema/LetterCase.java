package io.flinklance.internal.schema;

import io.flinklance.SchemaMismatchException;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Predicate;

/** Catches input that misspells a field only in letter case, and would be stored beside it instead of in it. */
public final class LetterCase {
    private LetterCase() {}

    /**
     * Refuses a new field that has such a twin, unless the input has the twin too and so tells them apart.
     *
     * @param parentPath empty for a column, and otherwise with a closing dot
     */
    public static void refuseTwin(
            String parentPath, String name, Collection<LanceField> siblings, Predicate<String> inInput) {
        for (LanceField twin : siblings) {
            if (twin.name().equalsIgnoreCase(name) && !inInput.test(twin.name())) {
                throw new SchemaMismatchException("The input's '" + parentPath + name + "' differs from the table's '"
                        + parentPath + twin.name() + "' only in letter case. Spell it as the table does, or add it to"
                        + " the table first if it is meant to be another column.");
            }
        }
    }

    /** Checks every field that the input would add to the table, at any depth. */
    public static void refuseTwins(LanceSchema input, LanceSchema table) {
        for (LanceField column : input.fields()) {
            table.field(column.name())
                    .ifPresentOrElse(
                            stored -> refuseTwinsInside(column, stored, column.name() + "."),
                            () -> refuseTwin("", column.name(), table.fields(), name -> input.indexOf(name) >= 0));
        }
    }

    private static void refuseTwinsInside(LanceField input, LanceField stored, String path) {
        for (LanceField child : input.children()) {
            Optional<LanceField> same = stored.isStruct()
                    ? stored.child(child.name())
                    : stored.children().stream().findFirst();
            if (same.isPresent()) {
                refuseTwinsInside(child, same.get(), path + child.name() + ".");
            } else {
                refuseTwin(
                        path,
                        child.name(),
                        stored.children(),
                        name -> input.child(name).isPresent());
            }
        }
    }
}
