; A loop that follows a join is counted if both ways start it alike, and not otherwise.
; passes: replace-loops
; check: fn @alike
; check: fill
; check: fn @unlike
; not: fill
; run: alike 0
; run: alike 1
data @bytes size 64
fn @alike(%c: i32) -> i64 {
entry:
    %odd = ne i32 %c, 0
    branch %odd, detour, head(0)
detour:
    store @bytes, -1: i64
    jump head(0)
head(%i: i64):
    %at = ptradd i64 @bytes, %i
    store %at, 1: i8
    %next = add i64 %i, 1
    %more = ult i64 %next, 60
    branch %more, head(%next), done
done:
    %word = load i64 @bytes
    return %word
}
fn @unlike(%c: i32) {
entry:
    %odd = ne i32 %c, 0
    branch %odd, detour, head(0)
detour:
    store @bytes, -1: i64
    jump head(8)
head(%i: i64):
    %at = ptradd i64 @bytes, %i
    store %at, 1: i8
    %next = add i64 %i, 1
    %more = ult i64 %next, 60
    branch %more, head(%next), done
done:
    return
}
