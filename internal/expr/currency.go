package expr

import (
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
)

// currenciesByPlaces is ISO 4217, with the codes withdrawn since 2017 that a late refund may still carry.
// The tables of x/text and other CLDR libraries give the digits in daily use, which differ for IQD, AFN, RSD and more.
var currenciesByPlaces = map[int32]string{
	0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
	2: `AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD
		CAD CDF CHE CHF CHW CNY COP COU CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP
		GBP GEL GHS GIP GMD GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT
		LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRO MRU MUR MVR MWK MXN MXV MYR MZN
		NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB
		SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STD STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS
		UAH USD USN UYU UZS VED VEF VES WST XAD XCD XCG YER ZAR ZMW ZWG ZWL`,
	3: "BHD IQD JOD KWD LYD OMR TND",
	4: "CLF UYW",
}

var currencyPlaces = func() map[string]int32 {
	byCode := map[string]int32{}
	for places, codes := range currenciesByPlaces {
		for code := range strings.FieldsSeq(codes) {
			byCode[code] = places
		}
	}
	return byCode
}()

// money reads the arguments (amount, currency) of a function.
func money(function string, args []ref.Val) (amount *apd.Decimal, places int32, err error) {
	code, _ := args[1].(types.String)
	places, known := currencyPlaces[strings.ToUpper(string(code))]
	// The length keeps out letters such as the long s, whose upper case is ASCII.
	if !known || len(code) != len("USD") {
		return nil, 0, failure(function + " does not know the currency; it takes an ISO 4217 code that has a minor unit, such as USD")
	}
	written, err := toDecimal(args)
	if err != nil {
		return nil, 0, err
	}
	amount, err = operand(written)
	return amount, places, err
}

// majorUnits is major_units(amount, currency). It has all of the currency's decimals, as a price is written.
func majorUnits(args []ref.Val) (ref.Val, error) {
	amount, places, err := money("major_units", args)
	if err != nil {
		return nil, err
	}
	units, err := amount.Int64()
	if err != nil {
		return nil, failure("major_units takes a whole number of minor units that fits 64 bits, such as 1999; check the amount in the payload")
	}
	return &decimal{text: apd.New(units, -places).Text('f')}, nil
}

// minorUnits is minor_units(amount, currency). It never rounds.
func minorUnits(args []ref.Val) (ref.Val, error) {
	amount, places, err := money("minor_units", args)
	if err != nil {
		return nil, err
	}
	amount.Exponent += places
	text := plainText(amount)
	if strings.Contains(text, ".") {
		return nil, failure("the amount has more decimals than its currency; minor_units never rounds, so use math.round first if that is meant")
	}
	units, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, failure("the amount in minor units does not fit 64 bits; check the amount in the payload")
	}
	return types.Int(units), nil
}
