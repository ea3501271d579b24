; A narrow store keeps the other bytes of a wider piece.
; passes: promote-slots
; not: load
; run: patch -1 0
; run: patch 81985529216486895 17
fn @patch(%word: i64, %byte: i8) -> i64 {
    $s size 8 align 8
entry:
    store $s, %word
    store $s, %byte
    %result = load i64 $s
    return %result
}
