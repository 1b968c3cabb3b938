package io.flinklance.internal.table;

class StockLanceGuardOfRevisionOneTest extends StockLanceGuardTest {
    @Override
    int revision() {
        return 1;
    }
}
