package io.flinklance.sql.internal.procedure;

import io.flinklance.common.internal.Durations;
import io.flinklance.common.internal.TableLocation;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.LanceTable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Each procedure runs in the client, and answers with lines of text. Flink calls them by reflection, so they are public. */
public final class Procedures {
    public static final String DATABASE = "sys";

    private static final String TABLE = "table_name";
    private static final Map<String, Supplier<TableProcedure>> BY_NAME = Map.ofEntries(
            Map.entry("compact", Compact::new),
            Map.entry("expire", Expire::new),
            Map.entry("verify", Verify::new),
            Map.entry("create_tag", CreateTag::new),
            Map.entry("delete_tag", DeleteTag::new),
            Map.entry("restore", Restore::new),
            Map.entry("group", Group::new),
            Map.entry("ungroup", Ungroup::new),
            Map.entry("publish", Publish::new),
            Map.entry("reset_consumer", ResetConsumer::new));

    private Procedures() {}

    public static List<String> names() {
        return BY_NAME.keySet().stream().sorted().toList();
    }

    /** @param tables finds a table by the name that a caller gives */
    public static Optional<Procedure> find(ObjectPath path, Function<String, TableLocation> tables) {
        Supplier<TableProcedure> maker =
                path.getDatabaseName().equals(DATABASE) ? BY_NAME.get(path.getObjectName()) : null;
        return Optional.ofNullable(maker).map(make -> make.get().over(tables));
    }

    private static Progress progress() {
        return Reports.progress(LoggerFactory.getLogger(Procedures.class)::info);
    }

    /** A procedure whose first argument names a table. */
    abstract static class TableProcedure implements Procedure {
        private @Nullable Function<String, TableLocation> tables;

        Procedure over(Function<String, TableLocation> finder) {
            tables = finder;
            return this;
        }

        String[] onTable(String name, Function<LanceTable, String> action) {
            TableLocation location = Objects.requireNonNull(tables).apply(name);
            try (LanceTable table = LanceTable.open(location.path(), location.storageOptions())) {
                return action.apply(table).split("\n");
            }
        }
    }

    /** Serves {@code sys.compact}. */
    public static final class Compact extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "target_rows", type = @DataTypeHint("BIGINT"), isOptional = true) @Nullable
                        Long targetRows,
                @ArgumentHint(name = "allow_index_loss", type = @DataTypeHint("BOOLEAN"), isOptional = true) @Nullable
                        Boolean allowIndexLoss) {
            CompactionOptions defaults =
                    CompactionOptions.defaults().withIndexLossAllowed(allowIndexLoss != null && allowIndexLoss);
            CompactionOptions options = targetRows == null ? defaults : defaults.withTargetRows(targetRows);
            return onTable(name, table -> {
                CompactionResult result = table.maintenance().compact(options, progress());
                return Reports.compaction(result, options, "allow_index_loss => true");
            });
        }
    }

    /** Serves {@code sys.expire}. */
    public static final class Expire extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "keep", type = @DataTypeHint("INT"), isOptional = true) @Nullable Integer keep,
                @ArgumentHint(name = "older_than", type = @DataTypeHint("STRING"), isOptional = true) @Nullable
                        String olderThan,
                @ArgumentHint(name = "dry_run", type = @DataTypeHint("BOOLEAN"), isOptional = true) @Nullable
                        Boolean dryRun) {
            Retention retention = Retention.of(keep, olderThan == null ? null : Durations.parseAge(olderThan));
            boolean dry = dryRun != null && dryRun;
            return onTable(name, table -> Reports.expiry(table.maintenance().expire(retention, dry, progress()), dry));
        }
    }

    /** Serves {@code sys.verify}. */
    public static final class Verify extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "latest_only", type = @DataTypeHint("BOOLEAN"), isOptional = true) @Nullable
                        Boolean latestOnly) {
            return onTable(
                    name,
                    table -> Reports.verification(
                            table.maintenance().verify(latestOnly == null || !latestOnly, progress())));
        }
    }

    /** Serves {@code sys.create_tag}. */
    public static final class CreateTag extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "tag", type = @DataTypeHint("STRING")) String tag,
                @ArgumentHint(name = "version", type = @DataTypeHint("BIGINT"), isOptional = true) @Nullable
                        Long version) {
            return onTable(name, table -> {
                long tagged =
                        version != null ? version : table.snapshots().latest().version();
                table.maintenance().createTag(tag, tagged);
                return "Tag '" + tag + "' names version " + tagged + ".";
            });
        }
    }

    /** Serves {@code sys.delete_tag}. */
    public static final class DeleteTag extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "tag", type = @DataTypeHint("STRING")) String tag) {
            return onTable(name, table -> {
                table.maintenance().deleteTag(tag);
                return "Tag '" + tag + "' is deleted.";
            });
        }
    }

    /** Serves {@code sys.restore}. */
    public static final class Restore extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "version", type = @DataTypeHint("BIGINT")) Long version) {
            return onTable(
                    name,
                    table -> "Version " + table.restore(version) + " has the content of version " + version + ".");
        }
    }

    /** Serves {@code sys.group}. */
    public static final class Group extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "spec", type = @DataTypeHint("STRING")) String spec) {
            return onTable(name, table -> Reports.layout(table.checkout(table.group(spec))));
        }
    }

    /** Serves {@code sys.ungroup}. */
    public static final class Ungroup extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "group_name", type = @DataTypeHint("STRING"), isOptional = true) @Nullable
                        String group) {
            return onTable(
                    name,
                    table -> Reports.layout(table.checkout(group == null ? table.ungroup() : table.ungroup(group))));
        }
    }

    /** Serves {@code sys.publish}. */
    public static final class Publish extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "view_path", type = @DataTypeHint("STRING")) String view) {
            return onTable(
                    name, table -> Reports.publication(view, table.maintenance().publish(view)));
        }
    }

    /** Serves {@code sys.reset_consumer}. */
    public static final class ResetConsumer extends TableProcedure {
        public String[] call(
                ProcedureContext context,
                @ArgumentHint(name = TABLE, type = @DataTypeHint("STRING")) String name,
                @ArgumentHint(name = "consumer_id", type = @DataTypeHint("STRING")) String id,
                @ArgumentHint(name = "next_version", type = @DataTypeHint("BIGINT"), isOptional = true) @Nullable
                        Long nextVersion) {
            return onTable(name, table -> {
                if (nextVersion == null) {
                    table.maintenance().deleteConsumer(id);
                    return "Consumer '" + id + "' is forgotten.";
                }
                table.maintenance().resetConsumer(id, nextVersion);
                return "Consumer '" + id + "' reads version " + nextVersion + " next.";
            });
        }
    }
}
