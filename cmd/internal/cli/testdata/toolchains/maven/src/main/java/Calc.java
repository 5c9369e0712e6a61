class Calc {
    public static void main(String[] args) {
        System.exit(2 + 3 == 5 ? 0 : 1);
    }
}
