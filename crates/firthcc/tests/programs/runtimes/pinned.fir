; Each call adds to the register, whose first value is given back to the host at the end.
fn @add preserve_none(%n: i64) internal noinline {
entry:
    %old = get_pinned i64
    %new = add i64 %old, %n
    set_pinned %new
    return
}

fn @run(%count: i64) -> i64 {
entry:
    %hosts = get_pinned i64
    set_pinned 100
    jump loop(%count)
loop(%n: i64):
    call @add preserve_none(%n: i64)
    %next = sub i64 %n, 1
    %more = ne i64 %next, 0
    branch %more, loop(%next), done
done:
    %total = get_pinned i64
    set_pinned %hosts
    return %total
}
