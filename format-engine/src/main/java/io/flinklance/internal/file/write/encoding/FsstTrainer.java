package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.vector.VariableValues;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Finds symbols for a page by the method of Boncz, Neumann and Leis: compress a sample, then keep
 * the symbols and joined neighbours that would have covered the most bytes, and repeat.
 */
final class FsstTrainer {
    private static final int SAMPLE_BYTES = 32 * 1024;
    private static final int PIECE_BYTES = 512;
    private static final int ROUNDS = 7;
    private static final int MIN_PAIR_COUNT = 3;

    /** Tokens below this stand for single bytes, and the rest for the table's longer symbols. */
    private static final int FIRST_CODE_TOKEN = 256;

    private static final int TOKENS = 512;

    final FsstTable table = new FsstTable();
    private final VariableValues sample = new VariableValues(Integer.SIZE);
    private final int[] counts = new int[TOKENS];
    private final char[] pairCounts = new char[TOKENS * TOKENS];
    private final int[] frequentPairs = new int[SAMPLE_BYTES];
    private int frequentPairCount;

    /** Draws the sample that the other methods work on. The values must not all be empty. */
    void sample(VariableValues values) {
        sample.clear();
        SplittableRandom random = new SplittableRandom(values.count());
        int total = values.data().size();
        int wanted = Math.min(SAMPLE_BYTES, total);
        while (sample.data().size() < wanted) {
            int position = random.nextInt(total);
            int found = Arrays.binarySearch(values.offsets(), 0, values.count() + 1, position);
            int value = found >= 0 ? found : -found - 2;
            while (values.start(value + 1) <= position) {
                value++;
            }
            int start = position - (position - values.start(value)) % PIECE_BYTES;
            sample.append(values.data().array(), start, Math.min(PIECE_BYTES, values.start(value + 1) - start));
        }
    }

    /** Returns the share of the sample's size that remains after compression with the loaded table. */
    double ratio() {
        VariableValues compressed = new VariableValues(Integer.SIZE);
        table.compress(sample, compressed);
        return (double) compressed.data().size() / sample.data().size();
    }

    /** Fills the table with symbols that suit the sample. */
    void train() {
        table.setSymbols(List.of());
        for (int round = 1; round <= ROUNDS; round++) {
            count(round < ROUNDS);
            table.setSymbols(bestCandidates());
        }
    }

    private void count(boolean pairs) {
        Arrays.fill(counts, 0);
        Arrays.fill(pairCounts, (char) 0);
        frequentPairCount = 0;
        byte[] data = sample.data().array();
        for (int piece = 0; piece < sample.count(); piece++) {
            int end = sample.start(piece + 1);
            int previous = -1;
            for (int at = sample.start(piece); at < end; ) {
                int match = table.find(LittleEndian.getLong(data, at), end - at);
                int length = FsstTable.length(match);
                int token = length == 1 ? data[at] & 0xFF : FIRST_CODE_TOKEN + FsstTable.code(match);
                counts[token]++;
                if (pairs && previous >= 0) {
                    countPair(previous, token);
                    if (length > 1) {
                        countPair(previous, data[at] & 0xFF);
                    }
                }
                previous = token;
                at += length;
            }
        }
    }

    private void countPair(int first, int second) {
        int pair = first * TOKENS + second;
        if (++pairCounts[pair] == MIN_PAIR_COUNT) {
            frequentPairs[frequentPairCount++] = pair;
        }
    }

    private List<FsstSymbol> bestCandidates() {
        Map<FsstSymbol, Long> gains = new LinkedHashMap<>();
        for (int token = 0; token < TOKENS; token++) {
            if (counts[token] > 0) {
                FsstSymbol symbol = symbol(token);
                // A byte without a symbol costs two, so single bytes are worth more than their length.
                gains.merge(symbol, (long) counts[token] * (symbol.length() == 1 ? 8 : symbol.length()), Long::sum);
            }
        }
        for (int i = 0; i < frequentPairCount; i++) {
            int pair = frequentPairs[i];
            FsstSymbol first = symbol(pair / TOKENS);
            if (first.length() < FsstSymbol.MAX_LENGTH) {
                FsstSymbol joined = first.followedBy(symbol(pair % TOKENS));
                gains.merge(joined, (long) pairCounts[pair] * joined.length(), Long::sum);
            }
        }
        return gains.entrySet().stream()
                .sorted(Map.Entry.<FsstSymbol, Long>comparingByValue().reversed())
                .map(Map.Entry::getKey)
                .toList();
    }

    private FsstSymbol symbol(int token) {
        return token < FIRST_CODE_TOKEN
                ? new FsstSymbol(token, 1)
                : table.symbols().get(token - FIRST_CODE_TOKEN);
    }
}
