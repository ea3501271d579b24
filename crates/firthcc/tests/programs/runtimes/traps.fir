file 0 "a.src"
file 1 "b.src"
data @progress align 8 size 8

; Each stage traps at another instruction. The stores to @progress show that what precedes a trap has happened.
fn @stage(%stage: i32, %bad: i64, %good: i64) -> i64 {
entry:
    store @progress, 7 [align 8]
    %first = eq i32 %stage, 1
    %a = select i64 %first, %bad, %good
    %unused = load i64 %a [trap 1] at 0:10:2
    %second = eq i32 %stage, 2
    %b = select i64 %second, %bad, %good
    %far = ptradd i64 %b, 40000
    %byte = load i8 %far [trap 2] at 0:11:3
    %folded = sext i64 %byte
    store @progress, 8 [align 8]
    %third = eq i32 %stage, 3
    %c = select i64 %third, %bad, %good
    store %c, %folded [trap 3] at 0:12:0
    %fourth = eq i32 %stage, 4
    trap_if %fourth [4] at 1:13:5
    %fifth = eq i32 %stage, 5
    trap_if %fifth [5] at 0:14:6
    store @progress, 9 [align 8]
    %sixth = eq i32 %stage, 6
    branch %sixth, stop, last
stop:
    trap [6]
    unreachable
last:
    %old = atomic_add i64 %bad, 1 [align 8 relaxed trap 7] at 0:15:0
    store @progress, 10 [align 8]
    return %old
}
