package topology_test

import (
	"reflect"
	"testing"

	"example.com/berth/registry/topology"
)

// TestEqualAndCloneCoverEveryField finds the fields by reflection, so it fails
// for a new one that either method leaves out.
func TestEqualAndCloneCoverEveryField(t *testing.T) {
	var original, twin topology.Topology
	fill(reflect.ValueOf(&original).Elem())
	fill(reflect.ValueOf(&twin).Elem())
	for i := 0; ; i++ {
		clone := original.Clone()
		if !reflect.DeepEqual(clone, original) || !clone.Equal(original) {
			t.Fatalf("the clone of %+v is %+v", original, clone)
		}
		changes := changesOf(reflect.ValueOf(&clone).Elem(), "Topology")
		if i == len(changes) {
			return
		}
		changes[i].apply()
		if !reflect.DeepEqual(original, twin) {
			t.Fatalf("Clone shares %s", changes[i].path)
		}
		if clone.Equal(original) {
			t.Errorf("Equal ignores %s", changes[i].path)
		}
	}
}

// fill gives everything in v a value that is neither zero nor a default.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String, reflect.Interface:
		v.Set(reflect.ValueOf("x").Convert(v.Type()))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

type change struct {
	path  string
	apply func()
}

// changesOf returns a way to change each of the innermost values of v in place.
func changesOf(v reflect.Value, path string) (changes []change) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			changes = append(changes, changesOf(value, path+"."+field.Name)...)
		}
		return changes
	case reflect.Pointer:
		return changesOf(v.Elem(), path)
	case reflect.Slice:
		return changesOf(v.Index(0), path+"[0]")
	case reflect.Map:
		return []change{{path, func() { v.SetMapIndex(v.MapKeys()[0], reflect.Zero(v.Type().Elem())) }}}
	}
	return []change{{path, v.SetZero}}
}
