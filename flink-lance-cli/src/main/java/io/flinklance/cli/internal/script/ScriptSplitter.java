package io.flinklance.cli.internal.script;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Cuts a script into statements at the semicolons outside quotes and comments. A statement set is not cut. */
final class ScriptSplitter {
    private static final Pattern SET_OPENING = Pattern.compile("(?i)\\bSTATEMENT\\s+SET\\s+BEGIN\\b");
    private static final Pattern OLD_SET_OPENING = Pattern.compile("(?i)\\s*BEGIN\\s+STATEMENT\\s+SET\\s*");

    private final String script;
    private final List<Statement> statements = new ArrayList<>();
    private final StringBuilder sql = new StringBuilder();
    /** Keywords are looked for only here: in the text since the last semicolon, without quotes and comments. */
    private final StringBuilder code = new StringBuilder();

    private int position;
    private int line = 1;
    private int startLine = 1;
    private boolean inSet;

    private ScriptSplitter(String script) {
        this.script = script;
    }

    static List<Statement> split(String script) {
        return new ScriptSplitter(script).split();
    }

    private List<Statement> split() {
        while (position < script.length()) {
            char c = script.charAt(position);
            if (c == '\'' || c == '`' || c == '"') {
                take(endOf(String.valueOf(c), 1, "quote " + c)).chars().forEach(quoted -> append((char) quoted));
                code.append('?');
            } else if (script.startsWith("/*+", position)) {
                take(endOf("*/", 2, "hint")).chars().forEach(hint -> append((char) hint));
            } else if (script.startsWith("/*", position)) {
                blank(take(endOf("*/", 2, "comment")));
            } else if (script.startsWith("--", position) || startsSlashComment()) {
                int end = script.indexOf('\n', position);
                blank(take(end < 0 ? script.length() : end));
            } else if (c == ';') {
                position++;
                semicolon();
            } else {
                position++;
                char plain = Character.isSpaceChar(c) || Character.getType(c) == Character.FORMAT ? ' ' : c;
                append(plain);
                code.append(plain);
            }
        }
        semicolon();
        if (inSet) {
            throw new ScriptException(startLine, "the statement set that starts here has no END.");
        }
        return statements;
    }

    /** SET takes a value without quotes, which may be a URI. */
    private boolean startsSlashComment() {
        return script.startsWith("//", position)
                && !script.startsWith(":", position - 1)
                && !script.startsWith(":/", position - 2);
    }

    private int endOf(String closing, int openingLength, String what) {
        int end = script.indexOf(closing, position + openingLength);
        if (end < 0) {
            throw new ScriptException(line, "the " + what + " that opens here is never closed.");
        }
        return end + closing.length();
    }

    private String take(int end) {
        String text = script.substring(position, end);
        position = end;
        return text;
    }

    private void blank(String comment) {
        comment.chars().forEach(c -> append(c == '\n' ? '\n' : ' '));
        code.append(' ');
    }

    private void append(char c) {
        if (!sql.isEmpty() || !Character.isWhitespace(c)) {
            startLine = sql.isEmpty() ? line : startLine;
            sql.append(c);
        }
        if (c == '\n') {
            line++;
        }
    }

    private void semicolon() {
        String words = code.toString();
        code.setLength(0);
        if (words.isBlank()) {
            return;
        }
        if (!inSet && OLD_SET_OPENING.matcher(words).matches()) {
            String lineFeeds = "\n".repeat(line - startLine);
            sql.replace(0, sql.length(), "EXECUTE STATEMENT SET BEGIN " + lineFeeds);
            inSet = true;
            return;
        }
        inSet = inSet
                ? !words.strip().equalsIgnoreCase("END")
                : SET_OPENING.matcher(words).find();
        if (inSet) {
            sql.append(';');
        } else {
            statements.add(new Statement(sql.toString().strip(), startLine));
            sql.setLength(0);
        }
    }
}
