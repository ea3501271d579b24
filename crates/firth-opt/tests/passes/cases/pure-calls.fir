; The second call finds memory as the first did. The third comes after a store.
; passes: reuse-results
; check: call @length
; not: call
; check: store
; check: call @length
fn @length
fn @f(%s: i64) -> i64 {
entry:
    %a = call @length(%s: i64) -> i64 readonly returns
    %b = call @length(%s: i64) -> i64 readonly returns
    store %s, 0: i8
    %c = call @length(%s: i64) -> i64 readonly returns
    %ab = xor i64 %a, %b
    %abc = add i64 %ab, %c
    %all = mul i64 %abc, %a
    return %all
}
