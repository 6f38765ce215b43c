/** On the class path this means nothing. */
module awkward {}
