; passes: expand-reports
fn @handler
data @place size 16

; One test of a sign stands for both checks.
; check: fn @indexed
; check: branch
; check: sadd_overflows
; check: call @handler
; check: call @handler
; run: indexed 4096 7
fn @indexed(%p: i64, %i: i32) -> i64 {
entry:
    %step = zext i64 %i
    %wraps = ptradd_wraps bool %p, %step
    report_if %wraps, @handler, @place [0]
    %sum = ptradd i64 %p, %step
    %is_null = eq i64 %sum, 0
    report_if %is_null, @handler, @place [0]
    return %sum
}
