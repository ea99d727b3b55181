#!/bin/sh
# check_test.sh COMMAND... -- PROGRAM ARGUMENT...   runs   COMMAND... PROGRAM -- ARGUMENT...
part=command
for word do
  shift
  case $part,$word in
    command,--) part=program ;;
    program,*) set -- "$@" "$word" --; part=arguments ;;
    *) set -- "$@" "$word" ;;
  esac
done
exec "$@"
