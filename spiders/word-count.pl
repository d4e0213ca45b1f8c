#!/usr/bin/env perl
# A processor: for each line of JSON on standard input, one line of JSON on standard output.
use strict;
use warnings;
use Encode qw(decode);
use JSON::PP;
use MIME::Base64 qw(decode_base64);
use POSIX qw(ceil);

$| = 1;  # flush each reply, or collector would wait for it
my $json = JSON::PP->new->utf8->canonical;

while (my $line = <STDIN>) {
    my $request = $json->decode($line);
    my %header = map { lc($_) => $request->{header}{$_} } keys %{ $request->{header} };
    my %reply;
    if (($request->{meta}{status} // 0) == 200 && ($header{'content-type'} // '') =~ /html/) {
        my $text = decode('UTF-8', decode_base64($request->{body}));
        $text =~ s{<(script|style)\b.*?</\1>|<[^>]*>|&#?\w+;}{ }gis;
        my $words = () = $text =~ /\w[\w'-]*/g;
        $reply{data} = { words => $words, minutes => ceil($words / $request->{meta}{config}{words_per_minute}) };
    }
    print $json->encode(\%reply), "\n";
}
