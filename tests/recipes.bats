# The GNU parallel recipe, with local workers. tests/interop/spark-recipe has the other recipe.
load helper

# Some users have two rows and some have none, and amounts tie.
make_inputs() {
	seq 600 | awk 'BEGIN { print "id,name" } { print $1 % 450 ",name " $1 }' >users.csv
	seq 4000 | awk 'BEGIN { print "order,user,amount" } { print $1 "," $1 * 7919 % 500 "," $1 * 31 % 97 }' \
		>'all orders.csv'
	sqlite3 db '.import --csv users.csv users' '.import --csv "all orders.csv" orders'
}

joined() {
	sqlite3 -separator , db "select \"order\", user, amount, name from orders join users on user = id ${1-}"
}

recipe() {
	HOME=$PWD TMPDIR=$PWD "$ROOT/scripts/recipes/parallel-join.sh" "$@"
}

@test "the sharded join gives SQLite's rows under one header" {
	make_inputs
	recipe -p 5 users.csv id 'all orders.csv' user --sshlogin 2/: >out
	[[ $(head -n 1 out) == order,user,amount,name ]]
	sed 1d out | sort | cmp - <(joined | sort)
	[[ -z $(compgen -G 'tmp.*') ]]
}

@test "the best of each worker's best are SQLite's" {
	make_inputs
	recipe -p 5 -n 70 -r amount,order:asc,name:str users.csv id 'all orders.csv' user >out
	sed 1d out | cmp - <(joined 'order by amount + 0 desc, "order" + 0, name desc limit 70')
}

@test "typed keys meet in one part, and most parts may be empty" {
	printf '%s\n' 'a:b,name' '1.0,one' >small.csv
	printf '%s\n' 'n,x:y' 'first,01' 'second,2' >large.csv
	run -0 recipe -p 4 small.csv 'a\:b:num' large.csv 'x\:y:num'
	[[ $output == $'n,x:y,name\nfirst,01,one' ]]
}

@test "a worker's failure fails the recipe" {
	make_inputs
	run ! recipe -p 2 -n 1 -r price users.csv id 'all orders.csv' user
	[[ $output == *'gtopk: '*price* ]]
	run -2 recipe -n 1 users.csv id 'all orders.csv' user
}
