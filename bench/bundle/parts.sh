# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with run
# Runs one part of the bundle under a time limit, and records its outcome. Times are in milliseconds.

now() { echo $(($(date +%s%N) / 1000000)); }

report() { "${start[@]}" "$bundle/bin/report" "$result" "$@"; }

# Adds a part, given its kind, mode, log2 of the size and threads, as one list in which all but the
# kind may be missing; then more fields. Sets `status`.
record() {
    local kind mode log2n threads outcome
    read -r kind mode log2n threads <<<"$1"
    outcome=$(report part "$scratch/out" "$scratch/err" "part=$kind" ${mode:+"mode=$mode"} \
        ${log2n:+"log2n:=$log2n"} ${threads:+"threads:=$threads"} "${@:2}") || outcome='failed to be recorded'
    status=${outcome%% *}
    [[ $status != failed ]] || failures=$((failures + 1))
    echo "[$SECONDS s] $kind${mode:+ $mode}${log2n:+ 2^$log2n}${threads:+, threads $threads}: $outcome"
}

# Usage: skip PART REASON
skip() {
    rm -f "$scratch/out" "$scratch/err"
    record "$1" status=skipped "reason=$2"
}

# Usage: attempt PART LIMIT PROGRAM ARGUMENT...
# Sets `status`, the time `wall`, and `hung` if the part overran its own limit. The run's deadline
# also ends a part, but is not the part's fault.
attempt() {
    local part=$1 limit=$2 began left allowed code fields
    shift 2
    began=$(now) hung=''
    left=$((deadline - began))
    ((left >= 1000)) || {
        skip "$part" "the time was used up"
        return
    }
    allowed=$((limit < left ? limit : left))
    # New files, since a process that is stuck in a driver may outlive its limit.
    rm -f "$scratch/out" "$scratch/err"
    timeout -k 3 "${allowed}e-3" "${start[@]}" "$bundle/bin/$1" "${@:2}" \
        </dev/null >"$scratch/out" 2>"$scratch/err" &
    running=$!
    wait $running 2>/dev/null
    code=$? running='' wall=$(($(now) - began))
    if ((code == 0)); then
        fields=(status=ok)
    elif ((wall >= left)); then
        fields=(status=skipped "reason=the time ran out")
    elif ((wall >= limit)); then
        fields=(status=failed "reason=it did not end within $((limit / 1000)) s") hung=1
    elif ((code == 3)) && grep -q '^bigfft: not enough memory' "$scratch/err"; then
        fields=(status=skipped "reason=not enough memory")
    else
        fields=(status=failed "reason=exit code $code")
    fi
    record "$part" "${fields[@]}" "command=$*" "exit_code:=$code" "wall_seconds:=${wall}e-3"
}

# An interrupt from the terminal does not reach timeout's process group.
stop_part() {
    [[ ${running-} ]] || return 0
    kill "$running"
    wait "$running"
} 2>/dev/null
