package io.flinklance.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.cli.internal.command.RootCommand;
import io.flinklance.e2e.ProductClasses;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Holds today's classes, options, procedures and commands against the lists in {@code src/test/resources/api}. */
class ReleasedSurfaceTest {
    private static final Path LISTS = Path.of(System.getProperty("project.root"), "e2e-tests/src/test/resources/api");
    private static final Path RELEASED = LISTS.resolve("released.txt");
    private static final Path UNRELEASED = LISTS.resolve("unreleased.txt");

    private static final Surface TODAY = today();

    private static Surface today() {
        Surface surface = new Surface();
        ProductClasses.publicApi().forEach(type -> JavaSurface.describe(type.reflect(), surface));
        SqlSurface.describe(surface);
        CommandSurface.describe(
                new CommandLine(new RootCommand(OutputStream.nullOutputStream())).getCommandSpec(), surface);
        return surface;
    }

    @Test
    void nothingThatWasReleasedIsBroken() throws IOException {
        List<String> breaks = TODAY.breaksOf(read(RELEASED));

        assertThat(breaks)
                .withFailMessage(
                        "These changes break programs written against a release. Put back what is gone, and give a new"
                                + " method a default body or make a new argument optional. Do not edit %s.%n%n%s%n",
                        RELEASED.getFileName(), String.join("\n", breaks))
                .isEmpty();
    }

    @Test
    void everyAdditionIsListed() throws IOException {
        Surface added = Surface.parse(TODAY.addedSince(read(RELEASED)));
        if (Boolean.getBoolean("api.update")) {
            Files.write(UNRELEASED, added.lines());
        }
        Surface listed = read(UNRELEASED);

        assertThat(listed.lines())
                .withFailMessage(
                        "The public surface has changed since the release. If that is meant, edit %s, or run this test"
                                + " with -Dapi.update=true.%n%nLines to add:%n%s%n%nLines to remove:%n%s%n",
                        UNRELEASED,
                        String.join("\n", added.addedSince(listed)),
                        String.join("\n", listed.addedSince(added)))
                .isEqualTo(added.lines());
    }

    private static Surface read(Path list) throws IOException {
        return Surface.parse(Files.readAllLines(list));
    }
}
