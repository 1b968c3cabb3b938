package io.flinklance.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.slf4j.impl.SimpleLogger;
import org.slf4j.impl.SimpleLoggerFactory;

/**
 * Collects what the product logs at INFO and above, on every thread, until it is closed. Jobs on a mini cluster are
 * included, so a test that shares one should pick its lines by the table's path.
 *
 * <pre>{@code
 * try (CapturedLog log = CapturedLog.start()) {
 *     ...
 *     assertThat(log.messages(Level.INFO)).singleElement().asString().contains("version 2");
 * }
 * }</pre>
 */
public final class CapturedLog implements AutoCloseable {
    private static final String PRODUCT_LEVEL = SimpleLogger.LOG_KEY_PREFIX + "io.flinklance";
    private static final Pattern LINE = Pattern.compile("(?m)^\\[.*?] (INFO|WARN|ERROR) (io\\.flinklance\\S*) - (.*)$");

    private final PrintStream standardError = System.err;
    private final ByteArrayOutputStream captured = new ByteArrayOutputStream();

    /** The logger is a class's full name. A message that spans lines is cut after its first. */
    public record Line(Level level, String logger, String message) {}

    private CapturedLog() {}

    public static CapturedLog start() {
        CapturedLog log = new CapturedLog();
        System.setErr(new PrintStream(log.captured, true, UTF_8));
        System.setProperty(PRODUCT_LEVEL, "info");
        reloadLevels();
        return log;
    }

    public List<Line> lines() {
        return LINE.matcher(text())
                .results()
                .map(line -> new Line(Level.valueOf(line.group(1)), line.group(2), line.group(3)))
                .toList();
    }

    public List<String> messages(Level level) {
        return lines().stream()
                .filter(line -> line.level() == level)
                .map(Line::message)
                .toList();
    }

    public List<String> messages(Level level, Class<?> logger) {
        return lines().stream()
                .filter(line -> line.level() == level && line.logger().equals(logger.getName()))
                .map(Line::message)
                .toList();
    }

    /** The log as an operator sees it, with stack traces. */
    public String text() {
        return captured.toString(UTF_8);
    }

    @Override
    public void close() {
        System.clearProperty(PRODUCT_LEVEL);
        reloadLevels();
        System.setErr(standardError);
    }

    /** slf4j-simple reads a logger's level only when it creates the logger, and has no method to change it. */
    private static void reloadLevels() {
        try {
            Field loggers = SimpleLoggerFactory.class.getDeclaredField("loggerMap");
            Field level = SimpleLogger.class.getDeclaredField("currentLogLevel");
            Constructor<SimpleLogger> newLogger = SimpleLogger.class.getDeclaredConstructor(String.class);
            loggers.setAccessible(true);
            level.setAccessible(true);
            newLogger.setAccessible(true);
            for (Map.Entry<?, ?> logger : ((Map<?, ?>) loggers.get(LoggerFactory.getILoggerFactory())).entrySet()) {
                level.set(logger.getValue(), level.get(newLogger.newInstance(logger.getKey())));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of slf4j-simple keeps its levels elsewhere", e);
        }
    }
}
