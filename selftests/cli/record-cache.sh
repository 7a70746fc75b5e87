#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The build-id cache, and the names and files that an observed program controls.
# guests: host
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

RECORD=(pmutap record --backend perf -e cpu-clock:u -F 2000)
export PERF_BUILDID_DIR=deep/down/cache DEBUGINFOD_URLS=
CROWD=$(command -v crowd)

setup_once() {
	need_kernel_perf
}

id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# linked FILE: where stock perf looks for the copy of FILE.
linked() {
	local id

	id=$(id_of "$1")
	echo "$PERF_BUILDID_DIR/.build-id/${id:0:2}/${id:2}/elf"
}

# with_id ID FROM TO [BYTES]: a copy of FROM that claims the build id ID, and is that long.
with_id() {
	python3 - "$(id_of "$2")" "$@" <<-'END'
		import sys
		old, new, source, copy, *size = sys.argv[1:]
		data = open(source, "rb").read().replace(bytes.fromhex(old), bytes.fromhex(new))
		open(copy, "wb").write(data.ljust(int(*size), b"\0"))
	END
	chmod 755 "$3"
}

has_copy() {
	compgen -G "$PERF_BUILDID_DIR/.pmutap/$1-*/elf" >/dev/null
}

# run_crowd COMMAND...: as start_crowd, for a crowd under another name.
run_crowd() {
	rm -f ready
	"$@" 0 20 &
	crowd=$!
	trap 'kill -KILL "$crowd" ${recorder-} 2>/dev/null || :' EXIT
	wait_for test -e ready
}

end_crowd() {
	kill "$crowd"
	wait "$crowd"
}

record_crowd() {
	start_recorder -p "$crowd" "$@"
	work
	stop_recorder
	end_crowd
}

expect_named() {
	our_stacks "$@" >ours
	expect_match '^late;latecomer ' "$(<ours)"
}

perf_on_our_cache() {
	perf --buildid-dir "$PWD/$PERF_BUILDID_DIR" "$@"
}

test_no_name_becomes_a_path() {
	local name

	for name in x/../../outside/file x/../.build-id/00/11 $'a\nb/../../c' "$(printf 'd/%.0s' {1..120})"; do
		rm -rf deep
		run_crowd disguise "$name" "$CROWD"
		record_crowd
		expect_named
		find deep -mindepth 1 | sed -E 's/[0-9a-f]{38,40}(-[0-9a-f]{8}\.[12])?/ID/; s|/[0-9a-f]{2}\b|/XX|' |
			LC_ALL=C sort -u | sed "s|^$PERF_BUILDID_DIR||" >made
		expect_eq "deep/down  /.build-id /.build-id/XX /.build-id/XX/ID /.pmutap /.pmutap/ID \
/.pmutap/ID/elf /[vdso] /[vdso]/ID /[vdso]/ID/vdso" "$(paste -sd' ' made)"
	done
}

test_top_makes_no_path_from_a_name_either() {
	run_crowd disguise x/../../outside/file "$CROWD"
	pmutap top --backend perf -e cpu-clock:u -p "$crowd" >/dev/null 2>log &
	recorder=$!
	wait_for test -e "$(linked "$CROWD")"
	stop_recorder
	expect_eq cache "$(ls -A deep/down)"
}

test_a_link_in_the_cache_is_not_followed() {
	mkdir -p "$PERF_BUILDID_DIR" elsewhere
	ln -s "$PWD/elsewhere" "$PERF_BUILDID_DIR/.pmutap"
	record -- shares 1
	expect_match 'cannot keep a copy of .* in deep/down/cache' "$(<log)"
	expect_eq '' "$(ls -A elsewhere)"
}

test_newline_in_a_name() {
	cp "$CROWD" $'two\nlines'
	run_crowd $'./two\nlines'
	record_crowd -N
	expect_named
}

# A writer's open(2) would return if anything opened the FIFO to read it.
test_a_fifo_in_the_place_of_a_binary_is_not_opened() {
	local writer

	cp "$CROWD" app
	run_crowd ./app
	rm app
	mkfifo app
	ln -s app 'app (deleted)'
	echo unread >app &
	writer=$!
	record_crowd
	kill -0 $writer
	expect_eq unread "$(<app)"
	expect_named
}

test_binary_replaced_while_it_runs() {
	cp "$CROWD" app
	run_crowd ./app
	start_recorder -p "$crowd"
	cp "$(command -v shares)" new
	mv new app
	work
	stop_recorder
	end_crowd
	expect_named
	expect_match ' latecomer$' "$(perf_on_our_cache script -F ip,sym)"
}

test_binary_that_is_built_run_and_overwritten() {
	local id

	id=$(id_of "$CROWD")
	cp "$CROWD" conftest
	"${RECORD[@]}" -- sh -c './conftest 0 20 & echo $! >pid; wait; : >conftest' 2>log &
	recorder=$!
	wait_for test -e ready -a -s pid
	crowd=$(<pid)
	work
	wait_for has_copy "$id"
	kill "$crowd"
	wait "$recorder"
	expect_named
}

test_a_forged_id_gives_way_to_the_real_binary() {
	with_id "$(id_of "$(command -v shares)")" "$CROWD" forged
	run_crowd disguise forged forged
	record_crowd -o forged.data
	cmp forged "$(linked forged)"

	cp "$(command -v shares)" app
	record -- ./app 20
	cmp app "$(linked app)"
	rm app
	expect_match '^app;sixty ' "$(our_stacks)"
	expect_named -i forged.data
}

test_a_file_that_others_can_write_never_stands_for_its_id() {
	with_id "$(id_of "$(command -v shares)")" "$CROWD" app
	chmod o+w app
	run_crowd ./app
	record_crowd
	[ ! -e "$(linked app)" ]
	if [ "$(id -u)" = 0 ]; then
		chmod o-w app
		chown 4321 app
		run_crowd ./app
		record_crowd
		[ ! -e "$(linked app)" ]
	fi
	rm app
	expect_named

	cp "$(command -v shares)" app
	record -- ./app 20
	rm app
	expect_match '^app;sixty ' "$(our_stacks)"
}

test_the_cache_keeps_its_size_and_what_perf_put_there() {
	local i

	cp "$CROWD" old
	perf_on_our_cache buildid-cache --add old
	export PMUTAP_CACHE_SIZE=2M
	for i in 1 2 3 4 5 6 7; do
		with_id "$(printf "$i%.0s" {1..40})" "$(command -v shares)" app$i 500000
		record -- ./app$i 1
		cmp app$i "$(linked app$i)"
		expect_between 500000 '2 * 2^20' "$(cat "$PERF_BUILDID_DIR"/.pmutap/*/* | wc -c)"
	done
	[ ! -e "$(linked app1)" ]
	expect_eq '' "$(find deep -xtype l)"
	cmp old "$(linked old)"

	# Such an entry is also what earlier versions wrote.
	run_crowd ./old
	record_crowd
	rm old
	expect_status 1 has_copy "$(id_of "$CROWD")"
	expect_named
}

test_a_huge_file_is_not_copied() {
	cp "$(command -v shares)" app
	truncate -s 1025M app
	record -- ./app 1
	expect_match '/app is not copied, nor is any other file above 1.0 GiB' "$(<log)"
	expect_status 1 has_copy "$(id_of app)"
}

# Nothing ever reads this FUSE connection, so every look at the directory waits.
test_a_file_system_that_hangs() {
	unshare -Urm sh -c ': <>/dev/fuse' || skip 'FUSE in a user namespace'
	mkdir dir
	cp "$CROWD" dir/app
	# shellcheck disable=SC2016
	PMUTAP_FILE_TIMEOUT=300ms unshare -Urm bash -ec '
		dir/app 0 & trap "kill $!" EXIT
		until [ -e ready ]; do sleep 0.05; done
		exec 3<>/dev/fuse
		mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 none dir
		"$@" -p $! -- true' - "${RECORD[@]}" 2>log || fail "$(<log)"
	expect_match 'gave up waiting for ' "$(<log)"
	expect_match 'samples taken' "$(tail -n 1 log)"
}

tap_main "$@"
