; passes: merge-loads
; not: load
; run: f 0
; run: f 1
data @g align 4 size 4
fn @f(%c: i32) -> i32 {
entry:
    %set = ne i32 %c, 0
    branch %set, yes, no
yes:
    store @g, 1: i32
    jump join
no:
    store @g, 2: i32
    jump join
join:
    %x = load i32 @g
    return %x
}
