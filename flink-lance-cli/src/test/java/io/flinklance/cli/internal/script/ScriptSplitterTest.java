package io.flinklance.cli.internal.script;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScriptSplitterTest {
    private static List<String> split(String script) {
        return ScriptSplitter.split(script).stream()
                .map(s -> s.sql().replaceAll("\\s+", " "))
                .toList();
    }

    @Test
    void cutsOnlyAtSemicolonsOutsideQuotesAndComments() {
        assertThat(split("SELECT 'a;''b' AS `c;d`; -- it's; no\n;; SELECT /* ; ' */ 1, '--' -- end"))
                .containsExactly("SELECT 'a;''b' AS `c;d`", "SELECT 1, '--'");
        assertThat(split("-- nothing\n/* here */ ;\n")).isEmpty();
    }

    @Test
    void takesNoUriForAComment() {
        assertThat(split("// note\nSET a=file:///tmp/x; SET b=s3://bucket/x; // c; d"))
                .containsExactly("SET a=file:///tmp/x", "SET b=s3://bucket/x");
    }

    @Test
    void keepsHintsWhoseOptionsHoldSemicolons() {
        String query = "SELECT * FROM t /*+ OPTIONS('column-groups' = 'a:x;b:y') */";
        assertThat(split(query + ";")).containsExactly(query);
    }

    @Test
    void keepsBothFormsOfStatementSetWhole() {
        String inserts = "INSERT INTO a SELECT CASE WHEN x THEN 1 END; INSERT INTO b VALUES ('END');";
        String whole = "EXECUTE STATEMENT SET BEGIN " + inserts + " END";
        assertThat(split(whole + "; SELECT 1")).containsExactly(whole, "SELECT 1");
        assertThat(split("begin statement set;\n" + inserts + "\nEND")).containsExactly(whole);
        assertThat(split("SELECT 'STATEMENT SET BEGIN'; SELECT 2")).hasSize(2);
    }

    @Test
    void readsEveryLineEndingAndByteOrderMark() throws IOException {
        for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
            for (String end : List.of("\n", "\r\n", "\r")) {
                String script = "\uFEFF-- first" + end + "SELECT\u00A0'é" + end + "';" + end + end + "SELECT 2";
                assertThat(ScriptSplitter.split(ScriptText.decode(script.getBytes(charset))))
                        .containsExactly(new Statement("SELECT 'é\n'", 2), new Statement("SELECT 2", 5));
            }
        }
    }

    @Test
    void takesAScriptWithoutAMarkForUtf8() throws IOException {
        assertThat(ScriptText.decode(new byte[0])).isEmpty();
        assertThat(ScriptText.decode("SELECT 'é\uFFFD'".getBytes(UTF_8))).isEqualTo("SELECT 'é\uFFFD'");
        assertThatThrownBy(() -> ScriptText.decode("SELECT 1".getBytes(UTF_16LE)))
                .hasMessageContainingAll("line 1", "UTF-8");
    }

    @Test
    void namesTheLineOfWhatItCannotRead() {
        assertThatThrownBy(() -> ScriptText.decode("SELECT 1;\nSELECT 'é';".getBytes(ISO_8859_1)))
                .hasMessageContainingAll("line 2", "UTF-8");
        assertThatThrownBy(() -> split("SELECT 1;\n\nSELECT 'open;")).hasMessageContainingAll("line 3", "never closed");
        assertThatThrownBy(() -> split("\nBEGIN STATEMENT SET; INSERT INTO a VALUES (1);"))
                .hasMessageContainingAll("line 2", "no END");
    }
}
