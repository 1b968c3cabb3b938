package io.flinklance.internal.table.group;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.GroupKind;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A {@code column-groups} setting: {@code auto}, or {@code name:col,col;name:col}.
 *
 * @param named columns by group name; empty for {@code auto}
 */
public record GroupSpec(Map<String, List<String>> named) {
    private static final Pattern TOKEN = Pattern.compile("\\s*(?:`((?:[^`]|``)+)`|([^`:,;]*))\\s*([:,;]|$)");

    public boolean isAuto() {
        return named.isEmpty();
    }

    /** @throws IllegalArgumentException with the cause and the expected form */
    public static GroupSpec parse(String text) {
        if (text.strip().equalsIgnoreCase("auto")) {
            return new GroupSpec(Map.of());
        }
        Map<String, List<String>> named = new LinkedHashMap<>();
        Set<String> listed = new HashSet<>();
        List<String> columns = null;
        Matcher token = TOKEN.matcher(text.stripTrailing());
        int end = text.stripTrailing().length();
        String separator = ";";
        for (int at = 0; at < end; at = token.end()) {
            if (!token.region(at, end).lookingAt()) {
                throw invalid(text, "a backtick is unmatched or in the middle of a name");
            }
            String name = token.group(1) != null
                    ? token.group(1).replace("``", "`")
                    : token.group(2).strip();
            boolean startsGroup = separator.equals(";");
            separator = token.group(3);
            if (name.isEmpty()) {
                throw invalid(text, "a name is empty");
            }
            if (startsGroup != separator.equals(":")) {
                throw invalid(
                        text,
                        startsGroup ? "'" + name + "' has no ':' after it" : "';' is missing before '" + name + "'");
            }
            if (startsGroup) {
                columns = new ArrayList<>();
                if (named.put(name, columns) != null) {
                    throw invalid(text, "group '" + name + "' is named twice");
                }
            } else if (listed.add(name)) {
                Objects.requireNonNull(columns).add(name);
            } else {
                throw invalid(text, "column '" + name + "' is listed twice");
            }
        }
        if (named.isEmpty() || separator.equals(":") || separator.equals(",")) {
            throw invalid(text, "it ends where a name should be");
        }
        return new GroupSpec(Collections.unmodifiableMap(named));
    }

    /** Refuses an existing table that is laid out otherwise. Listed columns that it lacks do not count. */
    public void requireSameLayout(Manifest manifest, String table) {
        ColumnGroups groups = manifest.groups();
        if (groups == null) {
            throw conflict(table, "the table is flat");
        }
        if (isAuto() && groups.refs().stream().anyMatch(ref -> ref.kind() == GroupKind.NAMED)) {
            throw conflict(table, "'auto' was asked for, but the table has named groups");
        }
        Map<Integer, GroupRef> byColumn = groups.byColumn();
        named.forEach((group, columns) -> {
            for (String column : columns) {
                manifest.schema().field(column).ifPresent(field -> {
                    GroupRef actual = byColumn.get(field.id());
                    if (actual == null || !actual.name().equals(group)) {
                        String place = actual == null ? "the root" : "group '" + actual.name() + "'";
                        throw conflict(table, "column '" + column + "' is in " + place + ", not in '" + group + "'");
                    }
                });
            }
        });
    }

    private static SchemaMismatchException conflict(String table, String cause) {
        return new SchemaMismatchException("'column-groups' conflicts with the layout of " + table + ": " + cause
                + ". Remove the option, or change the layout first with the group command.");
    }

    private static IllegalArgumentException invalid(String text, String cause) {
        return new IllegalArgumentException("Invalid column-groups '" + text + "': " + cause
                + ". Write 'auto' or 'name:col,col;name:col', with backticks around names that hold , : or ;");
    }
}
