package io.flinklance.testing;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Damages bytes in the ways that disks, transfers and faulty writers do. */
public final class Mutations {
    private static final long[] AWKWARD_NUMBERS = {
        0,
        1,
        -1,
        -2,
        0x7F,
        0x80,
        0xFF,
        0x7FFF,
        0xFFFF,
        1 << 24,
        1 << 30,
        Integer.MAX_VALUE,
        1L << 31,
        1L << 32,
        Long.MAX_VALUE,
        Long.MIN_VALUE
    };

    private Mutations() {}

    /** Makes one to three changes, half of them at or after {@code metadataStart}. */
    public static byte[] damage(byte[] original, int metadataStart, Random random) {
        byte[] bytes = original.clone();
        for (int left = 1 + random.nextInt(3); left > 0 && bytes.length > 0; left--) {
            int from = random.nextBoolean() && metadataStart < bytes.length ? metadataStart : 0;
            bytes = changeOnce(bytes, random.nextInt(from, bytes.length), random);
        }
        return bytes;
    }

    /**
     * Changes one field of a protobuf message, at any depth, and leaves it well formed. So counts, ranges, sizes and
     * references go wrong as they would from a faulty writer.
     *
     * @param paths a text may become one of these
     */
    public static byte[] damageField(byte[] message, List<String> paths, Random random) {
        UnknownFieldSet fields;
        try {
            fields = UnknownFieldSet.parseFrom(message);
        } catch (InvalidProtocolBufferException notAMessage) {
            return damage(message, 0, random);
        }
        // A field that has its default value is not stored, so some numbers are taken at random.
        List<Integer> numbers = new ArrayList<>(fields.asMap().keySet());
        fields.asMap().forEach((number, field) -> field.getLengthDelimitedList().forEach(value -> numbers.add(number)));
        int number = numbers.isEmpty() || random.nextInt(10) == 0 ? 1 + random.nextInt(6) : pick(numbers, random);
        List<ByteString> values = new ArrayList<>(fields.getField(number).getLengthDelimitedList());
        UnknownFieldSet.Field.Builder changed = UnknownFieldSet.Field.newBuilder();
        if (values.isEmpty()) {
            long old =
                    fields.getField(number).getVarintList().stream().findFirst().orElse(0L);
            changed.addVarint(
                    random.nextBoolean()
                            ? old + random.nextInt(-2, 3)
                            : AWKWARD_NUMBERS[random.nextInt(AWKWARD_NUMBERS.length)]);
        } else {
            int at = random.nextInt(values.size());
            ByteString value = values.get(at);
            switch (random.nextInt(12)) {
                case 0 -> values.remove(at);
                case 1 -> values.add(value);
                case 2 -> Collections.swap(values, at, random.nextInt(values.size()));
                default ->
                    values.set(
                            at,
                            paths.contains(value.toStringUtf8())
                                    ? ByteString.copyFromUtf8(pick(paths, random))
                                    : ByteString.copyFrom(damageField(value.toByteArray(), paths, random)));
            }
            values.forEach(changed::addLengthDelimited);
        }
        return fields.toBuilder().addField(number, changed.build()).build().toByteArray();
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static byte[] changeOnce(byte[] bytes, int at, Random random) {
        int room = bytes.length - at;
        int length = Math.min(room, 1 + random.nextInt(32));
        switch (random.nextInt(20)) {
            case 0 -> {
                return Arrays.copyOf(bytes, at);
            }
            case 1 -> {
                System.arraycopy(bytes, at + length, bytes, at, room - length);
                return Arrays.copyOf(bytes, bytes.length - length);
            }
            case 2 -> Arrays.fill(bytes, at, at + length, (byte) (random.nextBoolean() ? 0 : -1));
            case 3 -> System.arraycopy(bytes, random.nextInt(bytes.length - length + 1), bytes, at, length);
            case 4, 5, 6, 7 -> {
                int width = 1 << random.nextInt(4);
                long number = AWKWARD_NUMBERS[random.nextInt(AWKWARD_NUMBERS.length)];
                for (int i = 0, start = at - at % width; i < width && start + i < bytes.length; i++) {
                    bytes[start + i] = (byte) (number >>> (8 * i));
                }
            }
            case 8, 9 -> {
                // A large protobuf number.
                int end = at + Math.min(room, 2 + random.nextInt(9));
                Arrays.fill(bytes, at, end, (byte) -1);
                bytes[end - 1] = (byte) (1 + random.nextInt(0x7F));
            }
            case 10, 11, 12 -> bytes[at] = (byte) random.nextInt();
            case 13, 14, 15 -> bytes[at] = (byte) (bytes[at] + (random.nextBoolean() ? 1 : -1));
            default -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(8)));
        }
        return bytes;
    }
}
