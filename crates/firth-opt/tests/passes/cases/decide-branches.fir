; passes: decide-branches
; check: branch
; not: branch
; not: return 2
; run: f 3
; run: f 30
fn @f(%x: i32) -> i32 {
entry:
    %small = slt i32 %x, 10
    branch %small, again, no
again:
    %huge = slt i32 100, %x
    branch %huge, never, yes
never:
    return 2
yes:
    return 1
no:
    return 0
}
