; passes: drop-checks
fn @handler
data @first size 16
data @second size 16

; The user has heard of this pointer, but not of the other.
; check: fn @repeated
; check: @first
; check: eq i64
; check: @second
; not: report_if
; check: return
fn @repeated(%p: i64, %q: i64) {
entry:
    %p_is_null = eq i64 %p, 0
    report_if %p_is_null, @handler, @first, %p [0]
    report_if %p_is_null, @handler, @second, %p [0]
    %q_is_null = eq i64 %q, 0
    report_if %q_is_null, @handler, @second, %q [0]
    return
}

; No step of 32 bits leads from memory round the end, but one of 64 bits may.
; check: fn @accessed
; not: @first
; check: @second
fn @accessed(%p: i64, %narrow: i32, %wide: i64) {
entry:
    store %p, 1 [align 8]
    %step = zext i64 %narrow
    %cannot = ptradd_wraps bool %p, %step
    report_if %cannot, @handler, @first [0]
    %may = ptradd_wraps bool %p, %wide
    report_if %may, @handler, @second [0]
    return
}
