#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=900
# A real JVM and a real Node. They are too slow for a guest, so the samples are the kernel's perf's.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# shellcheck disable=SC2034 # record() uses it
RECORD=(pmutap record --backend perf -N -e cpu-clock:u)
export DEBUGINFOD_URLS=

setup_once() {
	need_kernel_perf
	command -v javac >/dev/null || "$PMUTAP_SRC/scripts/install-deps" java
	command -v node >/dev/null || "$PMUTAP_SRC/scripts/install-deps" node
	cat >Spin.java <<-'END'
		public class Spin {
			static long crunch(long n) { long s = 0; for (long i = 0; i < n; i++) s = (s + i * i) % 1000003; return s; }
			public static void main(String[] arguments) throws Exception {
				for (int round = 0; ; round++)
					if (crunch(100000) >= 0 && round == 1000)
						new java.io.File("ready").createNewFile();
			}
		}
	END
	javac Spin.java
	cat >spin.js <<-'END'
		function crunch(n) {
			let s = 0;
			for (let i = 0; i < n; i++) s = (s + i * i) % 1000003;
			return s;
		}
		for (let k = 0; k < 500; k++) crunch(200000);
	END
}

# start_jvm OPTION...: with its hot method compiled. Sets $jvm.
start_jvm() {
	java -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Spin::crunch "$@" \
		-cp "$TAP_SHARED" Spin >jvm.out 2>&1 &
	jvm=$!
	trap 'kill -KILL $jvm; rm -f /tmp/perf-$jvm.map /tmp/.java_pid$jvm' EXIT
	wait_for test -e ready
}

record_jvm() {
	record -p "$jvm" --duration 1s "$@"
	kill -0 "$jvm"
	expect_eq '' "$(<jvm.out)"
}

test_a_running_jvm_is_asked_for_its_map() {
	start_jvm
	record_jvm --call-graph fp
	expect_match "process $jvm is a JVM.*-XX:\+PreserveFramePointer" "$(<log)"
	rm "/tmp/perf-$jvm.map"
	our_stacks >stacks
	expect_between 80 100 "$(share 'Spin.crunch\(long\)$' stacks)"
}

test_it_is_not_asked_if_the_user_refuses() {
	start_jvm -XX:+PreserveFramePointer
	record_jvm --no-jvm-map --call-graph fp
	[ ! -e "/tmp/.java_pid$jvm" ] || fail "it was asked"
	expect_match "jcmd $jvm Compiler.perfmap" "$(<log)"
	expect_eq 0 "$(grep -c PreserveFramePointer log)"
}

test_nor_if_it_is_only_a_child_of_what_was_named() {
	# shellcheck disable=SC2016
	record -- sh -c 'java -cp "$0" Spin & echo $! >child; until [ -e ready ]; do sleep 0.1; done; sleep 0.5; kill $!' "$TAP_SHARED"
	[ ! -e "/tmp/perf-$(<child).map" ] || fail "it was asked"
	expect_match "process $(<child) is a JVM that is not asked" "$(<log)"
}

test_one_that_the_signal_would_end_lives_on() {
	# With -Xrs it opens its socket by itself; without that, only the signal is left.
	start_jvm -Xrs
	rm -f "/tmp/.java_pid$jvm"
	record_jvm
	[ ! -e "/tmp/perf-$jvm.map" ] || fail "it was asked"
}

test_node_has_lines_from_its_jitdump() {
	record -- node --perf-prof "$TAP_SHARED/spin.js"
	rm jit-*.dump
	expect_eq 0 "$(grep -c 'is Node' log)"
	expect_match ' spin.js:3$' "$(pmutap report --no-children --sort line -t ' ' 2>>export.log | grep -m 1 '\.js:')"
	expect_eq '' "$(pmutap report --no-children --sort function,line 2>>export.log | grep 'JS:.*\\x')"
}

test_node_without_its_flag_is_told_of_it() {
	record -- node "$TAP_SHARED/spin.js"
	expect_match 'is Node.*--perf-basic-prof' "$(<log)"
}

tap_main "$@"
