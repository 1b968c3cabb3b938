package io.flinklance.internal.table.log;

/** Lance's two ways to name a version's manifest. One table uses only one. */
public enum ManifestNaming {
    /** The name is the version itself. */
    V1,
    /** The name is the version's complement in 20 digits, so that the newest sorts first. */
    V2;

    public static final String DIRECTORY = "_versions";
    private static final String SUFFIX = ".manifest";
    private static final int V2_DIGITS = 20;

    public String fileName(long version) {
        return (this == V1 ? Long.toString(version) : Long.toUnsignedString(~version)) + SUFFIX;
    }

    public String key(long version) {
        return DIRECTORY + "/" + fileName(version);
    }

    static ManifestNaming of(String fileName) {
        return fileName.length() == V2_DIGITS + SUFFIX.length() ? V2 : V1;
    }

    /** The version that a name stands for, or -1 for hints, temporary files and detached versions. */
    static long versionOf(String fileName) {
        if (!fileName.endsWith(SUFFIX) || !Character.isDigit(fileName.charAt(0))) {
            return -1;
        }
        try {
            long number = Long.parseUnsignedLong(fileName, 0, fileName.length() - SUFFIX.length(), 10);
            return Math.max(-1, of(fileName) == V2 ? ~number : number);
        } catch (NumberFormatException notAVersion) {
            return -1;
        }
    }
}
