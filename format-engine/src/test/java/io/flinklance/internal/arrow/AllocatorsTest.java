package io.flinklance.internal.arrow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.LanceException;
import io.flinklance.testing.SeparateJvm;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;

class AllocatorsTest {
    public static void main(String[] args) {
        try (BufferAllocator one = Allocators.create();
                BufferAllocator other = Allocators.create()) {
            for (int i = 0; i < 3; i++) {
                one.buffer(40 << 20).close();
            }
            System.out.println("freed memory is used again");
            try (ArrowBuf held = one.buffer(40 << 20)) {
                other.buffer(held.capacity()).close();
            }
            System.out.println("two buffers fit");
        }
    }

    @Test
    void aJvmWithoutTheFlagIsToldWhichToAdd() throws Exception {
        assertThat(outputOfMain(1))
                .contains("LanceException", "--add-opens=java.base/java.nio=ALL-UNNAMED")
                .doesNotContain("ExceptionInInitializerError");
    }

    @Test
    void allAllocatorsShareOneLimitWhoseErrorSaysHowToRaiseIt() throws Exception {
        assertThat(outputOfMain(1, Allocators.REQUIRED_FLAG, "-Dflinklance.native-memory.bytes=" + (64 << 20)))
                .contains(
                        "freed memory is used again",
                        "hold 40 MiB and need 40 MiB more, but the limit is 64 MiB",
                        "-Dflinklance.native-memory.bytes=N");
        assertThat(outputOfMain(0, Allocators.REQUIRED_FLAG, "-Dflinklance.native-memory.bytes=" + (80 << 20)))
                .contains("two buffers fit");
    }

    @Test
    void aLimitWithAUnitIsRefused() throws Exception {
        assertThat(outputOfMain(1, Allocators.REQUIRED_FLAG, "-Dflinklance.native-memory.bytes=2g"))
                .contains("is '2g', but must be a number of bytes");
    }

    @Test
    void byDefaultNoMoreThanTheMachineHasIsAskedFor() {
        try (BufferAllocator allocator = Allocators.create()) {
            assertThatThrownBy(() -> allocator.buffer(1L << 50))
                    .isInstanceOf(LanceException.class)
                    .hasMessageStartingWith("Out of native memory");
        }
    }

    private String outputOfMain(int exitCode, String... options) throws Exception {
        return SeparateJvm.run(exitCode, List.of(options), getClass());
    }
}
