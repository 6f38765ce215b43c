jaot profile 1
method	java/util/ArrayList$Itr	<init>	(Ljava/util/ArrayList;)V	31
entry	0	1
block	0	1
method	Shapes$Square	<init>	(J)V	10
entry	0	20000
block	0	20000
method	java/util/ArrayList$Itr	hasNext	()Z	20
entry	0	20001
block	0	20001
taken	11	1
block	18	1
block	14	20000
block	19	20001
method	Shapes	main	([Ljava/lang/String;)V	168
entry	0	1
block	0	1
block	13	1
block	30	1
block	33	20001
block	40	20000
block	45	20000
block	84	20000
receiver	84	20000	java/util/ArrayList
taken	37	1
block	96	1
receiver	99	1	java/util/ArrayList
block	138	20000
block	157	20000
block	106	20001
receiver	108	20001	java/util/ArrayList$Itr
block	116	20000
receiver	118	20000	java/util/ArrayList$Itr
block	128	20000
receiver	131	20000	Shapes$Square
taken	113	1
block	160	1
receiver	164	1	java/io/PrintStream
method	Shapes$Square	area	()J	10
entry	0	20000
block	0	20000
method	java/util/ArrayList$Itr	next	()Ljava/lang/Object;	66
entry	0	20000
block	0	20000
taken	17	20000
block	28	20000
taken	39	20000
block	50	20000
method	java/util/ArrayList$Itr	checkForComodification	()V	23
entry	0	20000
block	0	20000
taken	11	20000
block	22	20000
