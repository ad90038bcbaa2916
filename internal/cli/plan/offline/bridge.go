package offline

// Forecast is a bridge.
type Forecast = Result
