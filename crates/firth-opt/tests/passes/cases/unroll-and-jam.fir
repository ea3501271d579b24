; passes: unroll-and-jam

; Four sums, and that of the original.
; check: fn @rows
; check: fadd
; check: fadd
; check: fadd
; check: fadd
; check: fadd
; run: rows
fn @rows() -> i64 {
entry:
    jump outer(0, 1.0)
outer(%i: i64, %before: f64):
    jump inner(0, 0.5)
inner(%k: i64, %sum: f64):
    %index = add i64 %i, %k
    %term = stof f64 %index
    %next_sum = fadd f64 %sum, %term
    %next_k = add i64 %k, 1
    %more_k = slt i64 %next_k, 20
    branch %more_k, inner(%next_k, %next_sum), latch
latch:
    %total = fsub f64 %next_sum, %before
    %next_i = add i64 %i, 1
    %more_i = slt i64 %next_i, 14
    branch %more_i, outer(%next_i, %total), done
done:
    %result = ftos i64 %total
    return %result
}

; Each sum starts from the one before.
; keeps: chained
fn @chained() -> i64 {
entry:
    jump outer(0, 1.0)
outer(%i: i64, %before: f64):
    jump inner(0, %before)
inner(%k: i64, %sum: f64):
    %index = add i64 %i, %k
    %term = stof f64 %index
    %next_sum = fadd f64 %sum, %term
    %next_k = add i64 %k, 1
    %more_k = slt i64 %next_k, 20
    branch %more_k, inner(%next_k, %next_sum), latch
latch:
    %total = fsub f64 %next_sum, %before
    %next_i = add i64 %i, 1
    %more_i = slt i64 %next_i, 14
    branch %more_i, outer(%next_i, %total), done
done:
    %result = ftos i64 %total
    return %result
}
