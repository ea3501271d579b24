; A record that is written by field, copied, and read as one word leaves no memory behind.
; passes: promote-slots
; not: load
; not: store
; not: copy
; run: pack 3 -4
fn @pack(%a: i32, %b: i32) -> i64 {
    $from size 8 align 4
    $to size 8 align 4
entry:
    store $from, %a
    %second = ptradd i64 $from, 4
    store %second, %b
    copy $to, $from, 8
    %both = load i64 $to
    return %both
}
