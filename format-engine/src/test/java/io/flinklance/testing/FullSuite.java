package io.flinklance.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Marks a heavy test, which runs when FULL_SUITE is true or LANCE_CORPUS is set. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(FullSuite.Condition.class)
public @interface FullSuite {
    final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return Boolean.parseBoolean(System.getenv("FULL_SUITE")) || !Corpus.isGenerated()
                    ? ConditionEvaluationResult.enabled("the full suite is on")
                    : ConditionEvaluationResult.disabled("set FULL_SUITE=true to run heavy tests");
        }
    }
}
