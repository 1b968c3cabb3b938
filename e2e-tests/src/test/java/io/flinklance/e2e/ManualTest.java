package io.flinklance.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ManualTest {
    private static final Path ROOT = ChildProcess.PROJECT;

    /** Other tests run the examples, so what the README quotes of them works too. */
    @Test
    void theReadmeQuotesTheExamples() throws IOException {
        List<String> examples = new ArrayList<>();
        for (Path file : filesUnder("examples/sql", "examples/src")) {
            examples.add(withoutSpace(Files.readString(file)));
        }
        List<String> quotes = Pattern.compile("(?s)```(?:sql|java)\n(.*?)```")
                .matcher(Files.readString(ROOT.resolve("README.md")))
                .results()
                .flatMap(block -> Stream.of(block.group(1).split("\n\n")))
                .toList();
        assertThat(quotes)
                .isNotEmpty()
                .allMatch(quote -> examples.stream().anyMatch(file -> file.contains(withoutSpace(quote))));
    }

    @Test
    void everyLinkLeadsToAFile() throws IOException {
        List<Path> targets = new ArrayList<>();
        for (Path page : filesUnder("README.md", "CONTRIBUTING.md", "docs")) {
            Pattern.compile("]\\((?!https?:)([^)#]+)[^)]*\\)")
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(link -> targets.add(page.resolveSibling(link.group(1))));
        }
        assertThat(targets).isNotEmpty().allMatch(Files::exists);
    }

    @ParameterizedTest
    @ValueSource(strings = {"CONTRIBUTING.md", "docs/architecture.md"})
    void theGuidesForContributorsNameOnlyFilesThatExist(String page) throws IOException {
        List<String> files = filesUnder(
                        "format-engine/src",
                        "flink-lance-azure/src",
                        "flink-lance-common/src",
                        "flink-lance-source/src",
                        "flink-lance-sink/src",
                        "flink-lance-sql/src",
                        "flink-lance-cli/src",
                        "e2e-tests/src")
                .stream()
                .map(file -> file.getFileName().toString().replace(".java", ""))
                .toList();

        assertThat(Pattern.compile("`([A-Z]\\w*[a-z]\\w*|\\w+\\.(?:proto|txt))`")
                        .matcher(Files.readString(ROOT.resolve(page)))
                        .results()
                        .map(name -> name.group(1)))
                .isNotEmpty()
                .isSubsetOf(files);
    }

    private static List<Path> filesUnder(String... places) throws IOException {
        List<Path> found = new ArrayList<>();
        for (String place : places) {
            try (Stream<Path> files = Files.walk(ROOT.resolve(place))) {
                files.filter(Files::isRegularFile).forEach(found::add);
            }
        }
        return found;
    }

    private static String withoutSpace(String text) {
        return text.replaceAll("\\s", "");
    }
}
