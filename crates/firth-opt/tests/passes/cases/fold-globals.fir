; passes: fold-globals
data @fixed constant align 4 size 4 "\07"
data @replaceable weak constant align 4 size 4 "\07"
data @variable align 4 size 4 "\07"
fn @optional weak
fn @stop noreturn

; check: fn @constant
; check: return 7
fn @constant() -> i32 {
entry:
    %r = load i32 @fixed
    return %r
}

; check: fn @others
; check: load i32 @replaceable
; check: load i32 @variable
; check: load i32 @fixed
fn @others() -> i32 {
entry:
    %a = load i32 @replaceable
    %b = load i32 @variable
    %c = load i32 @fixed [align 4 volatile]
    %r = add i32 %a, %b
    return %r
}

; Only a weak symbol may be missing.
; check: fn @addresses
; not: @variable
; check: @optional
; check: call @stop
; check: unreachable
fn @addresses() -> i32 {
entry:
    %a = eq i64 @variable, 0
    branch %a, done, next
next:
    %b = eq i64 @optional, 0
    branch %b, done, last
last:
    call @stop()
    jump done
done:
    return 0
}
