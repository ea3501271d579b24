; An access proves that its address is not null.
; passes: decide-branches
; not: branch
fn @f(%p: i64) -> i32 {
entry:
    %x = load i32 %p
    %null = eq i64 %p, 0
    branch %null, no, yes
no:
    return 0
yes:
    return %x
}
