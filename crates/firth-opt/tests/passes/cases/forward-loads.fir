; The store to another type is skipped, through a join. The one through a character pointer is not.
; passes: forward-loads
; not: load i32
; check: store %arg1, 0: i8
; check: load i32
fn @f(%p: i64, %q: i64, %c: i32) -> i32 {
entry:
    store %p, 5: i32 [align 4 tag 1:0]
    %set = ne i32 %c, 0
    branch %set, side, join
side:
    store %q, 1: i16 [align 2 tag 2:0]
    jump join
join:
    %known = load i32 %p [align 4 tag 1:0]
    store %q, 0: i8
    %unknown = load i32 %p [align 4 tag 1:0]
    %sum = add i32 %known, %unknown
    return %sum
}
