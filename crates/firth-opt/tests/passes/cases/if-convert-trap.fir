; The load may trap, so it is not speculated.
; passes: if-convert
; check: branch
; not: select
fn @f(%p: i64) -> i32 {
entry:
    %valid = ne i64 %p, 0
    branch %valid, read, join(0)
read:
    %x = load i32 %p
    jump join(%x)
join(%result: i32):
    return %result
}
